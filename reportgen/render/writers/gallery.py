"""The figures that Python hands out, by name. They are those of a full report."""

from reportgen.render.blocks import Blocks, Figure, walk
from reportgen.render.figures.slide import Slide
from reportgen.render.sections import comparison, datasets
from reportgen.render.sections.model import results
from reportgen.render.sections.page import Page
from reportgen.render.text.catalogue import sentences
from reportgen.results.evaluation import Evaluation

# The released names of the kinds of drawing that go by another.
_NAMES = {
    "precision_recall": "pr",
    "by_threshold": "threshold",
    "distribution": "scores",
    "class_scores": "scores",
    "reliability": "calibration",
    "periods": "time",
}


def slides(evaluation: Evaluation, name: str | None) -> dict[str, Slide]:
    """Returns one model's figures. With no name, those of all models, and the leading one's."""
    style = evaluation.style.model_copy(update={"detail": "full"})
    page = Page(evaluation.model_copy(update={"document": "report", "style": style}))
    placed = next(item for item in page.models if name in (None, item.model.name))

    def found(blocks: Blocks, subject: str | None = None, remark: str = "") -> dict[str, Slide]:
        return {
            _NAMES.get(item.drawing.kind, item.drawing.kind): Slide(
                item.drawing,
                page.say.with_short_names(sentences(item.caption, remark)),
                [(page.say.with_short_names(key.text), dict(key.key or {})) for key in item.legend],
                subject,
            )
            for item in walk(blocks)
            if isinstance(item, Figure)
        }

    own = found(
        results.presented(page, placed, results.IN_A_REPORT),
        page.say.shortened(placed.model.name, 40),
        page.repeats.of_runs("counts", placed.model),
    )
    of_all = [
        comparison.comparison(page),
        datasets.side_by_side(page) if evaluation.other_datasets else None,
    ]
    return own if name else own | found(of_all)
