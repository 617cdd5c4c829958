"""A model's findings, each with its remedy and the section that has its figures."""

from collections.abc import Iterator, Sequence

from reportgen.render.blocks import Block, Group, Link, Paragraph, Span, Text
from reportgen.render.sections.page import Page
from reportgen.render.sections.pieces import severity_tag, strong
from reportgen.results.model import Cause, ModelResult

# The sections that may hold a finding's figures. The first that the page has is linked.
_SECTIONS = {
    "accuracy-paradox": ("classes", "confusion"),
    "never-predicted": ("classes", "confusion"),
    "weak-class": ("classes", "confusion"),
    "threshold-too-strict": ("threshold",),
    "threshold-too-lax": ("threshold", "confusion"),
    "costlier-than-constant": ("threshold",),
    "roc-optimistic": ("curves", "confusion"),
    "scores-inverted": ("curves", "classes"),
    "prevalence-shift": ("prevalence",),
    "miscalibrated": ("calibration",),
    "slice-gap": ("slices",),
    "slice-ranking": ("slices",),
    "weak-subgroup": ("search",),
    "decay": ("time",),
    "invalid-answers": ("answers",),
    "rare-class-handed-over": ("answers",),
    "pooling-misleads": ("folds",),
    "regression": ("comparison",),
    "slow-slide": ("history",),
    "dataset-drop": ("datasets",),
    "train-test-overlap": ("data",),
    "few-examples": ("data",),
}


def section_of(cause: Cause, links: Sequence[Link]) -> Link | None:
    """Returns the link to a cause's figures. An id is a kind, and for a model's `-NUMBER` too."""
    kinds = {link.id.partition("-")[0]: link for link in reversed(links)}
    wanted = (*_SECTIONS.get(cause.remedy.code, ()), "metrics")
    return next((kinds[kind] for kind in wanted if kind in kinds), None)


def findings(page: Page, model: ModelResult, links: Sequence[Link] = ()) -> Iterator[Block]:
    say = page.say
    if model.causes:
        yield page.whose("findings", model)
    for cause in model.causes:
        said, link = page.findings.of_cause(model, cause), section_of(cause, links)
        see: Text = [say("page.see"), Span(link.text, link=f"#{link.id}")] if link else None
        yield Group(
            "finding",
            [
                Paragraph([severity_tag(say, cause.lead.severity), strong(said.title)]),
                Paragraph([said.detail, page.findings.symptoms(model, cause), see]),
                Paragraph([Span(say("page.next"), "next"), said.action]),
            ],
        )
