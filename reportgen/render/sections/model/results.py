"""One model's results, in the order that a reviewer asks for them."""

from collections.abc import Callable, Iterable

from reportgen.render.blocks import Block, Section, walk
from reportgen.render.sections.model import (
    classes,
    curves,
    labelling,
    metrics,
    parity,
    parts,
    repeats,
    thresholds,
)
from reportgen.render.sections.page import Page, Placed
from reportgen.render.sections.pieces import note

# It returns nothing for a model that lacks what it shows.
Presenter = Callable[[Page, Placed], Block | None]


def _checks(page: Page, placed: Placed) -> Block:
    model = placed.model
    remarks = (page.findings.remark(model, item) for item in model.remarks)
    return page.detail(page.say("heading.checks"), [*map(note, (*remarks, page.checks(model)))])


OF_THE_DECISIONS: tuple[Presenter, ...] = (
    metrics.confusion,
    metrics.metrics,
    labelling.labelling,
    labelling.proxy,
    repeats.runs,
    repeats.folds,
    classes.undecided,
    classes.handover,
    classes.classes,
    classes.class_curves,
)
OF_THRESHOLDS: tuple[Presenter, ...] = (thresholds.one_class, thresholds.each_label)
OF_THE_PARTS: tuple[Presenter, ...] = (parts.slices, parts.search, parts.periods, parity.parity)
IN_A_REPORT: tuple[Presenter, ...] = (
    *OF_THE_DECISIONS,
    curves.curves,
    thresholds.operating_points,
    *OF_THRESHOLDS,
    curves.top_scores,
    curves.score_bands,
    thresholds.another_base_rate,
    curves.calibration,
    *OF_THE_PARTS,
    _checks,
)


def presented(page: Page, placed: Placed, presenters: Iterable[Presenter]) -> list[Block]:
    """Returns the presenters' sections for one model, with ids that no other model's have."""
    blocks = [block for present in presenters if (block := present(page, placed))]
    for section in walk(blocks):
        if isinstance(section, Section) and section.id:
            section.id = f"{section.id}-{placed.position + 1}"
    return blocks
