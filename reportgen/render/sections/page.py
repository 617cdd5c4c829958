"""What every presenter of an evaluation is given."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from reportgen.interpreter import GLOBAL_STATE_LOCK
from reportgen.render.blocks import Block, Blocks, Group, OnScreen, Paragraph, Section
from reportgen.render.sections.study_layout import StudyLayout
from reportgen.render.text.captions import CaptionWording
from reportgen.render.text.decision.card import CardWording
from reportgen.render.text.decision.choice import ChoiceWording
from reportgen.render.text.decision.comparisons import ComparisonWording
from reportgen.render.text.decision.datasets import DataSetWording
from reportgen.render.text.decision.gate import GateWording
from reportgen.render.text.decision.release import ReleaseWording
from reportgen.render.text.model.advice import AdviceWording
from reportgen.render.text.model.findings import FindingWording
from reportgen.render.text.model.parts import PartWording
from reportgen.render.text.model.repeats import RepeatWording
from reportgen.render.text.model.verdict import VerdictWording
from reportgen.render.text.notes import NoteWording
from reportgen.render.text.wording import Wording
from reportgen.results.evaluation import Evaluation
from reportgen.results.model import ModelResult

if TYPE_CHECKING:
    from reportgen.render.figures.report_figures import ReportFigures


class Placed(NamedTuple):
    """A model, and its position in the report."""

    position: int  # among the report's models, which gives it its colour
    model: ModelResult


def models_in_order(evaluation: Evaluation) -> list[Placed]:
    """Returns the chosen or released model first, and then the others by their standing."""
    names = [model.name for model in (*evaluation.judged_models, *evaluation.models)]
    if choice := evaluation.choice:
        names = [choice.model or "", *(item.name for item in choice.placings), *names]
    placed = (Placed(*item) for item in enumerate(evaluation.models))
    return sorted(placed, key=lambda item: names.index(item.model.name))


class Page(Wording):
    """An evaluation with the wording of each topic. Its sentences name no option and no code."""

    def __init__(self, evaluation: Evaluation, for_author: bool = False) -> None:
        evaluation = evaluation.model_copy(update={"for_author": for_author})
        super().__init__(evaluation)
        self.data, self.task, self.shown = evaluation.data, evaluation.task, evaluation.shown
        self.advice, self.verdict = AdviceWording(evaluation), VerdictWording(evaluation)
        self.findings, self.parts = FindingWording(evaluation), PartWording(evaluation)
        self.notes, self.repeats = NoteWording(evaluation), RepeatWording(evaluation)
        self.comparisons, self.release = ComparisonWording(evaluation), ReleaseWording(evaluation)
        self.datasets, self.study = DataSetWording(evaluation), StudyLayout(evaluation)
        self.card, self.gate = CardWording(evaluation), GateWording(evaluation)
        self.choice = ChoiceWording(evaluation) if evaluation.choice else None
        self.captions = CaptionWording(self.say, self.metric_info)
        self.models = models_in_order(evaluation)
        self.chosen = evaluation.choice.model if evaluation.choice else None
        # A card is a record for review, and so prints its detail.
        levels = {"report": evaluation.style.detail, "card": "full", "notes": "standard"}
        self.level = levels[evaluation.document]

    @cached_property
    def figures(self) -> "ReportFigures":
        """Its figures, imported late: notes have none, and need not wait for matplotlib."""
        with GLOBAL_STATE_LOCK:  # a fork amid this import would hang its child
            from reportgen.render.figures.report_figures import ReportFigures

        return ReportFigures(self.evaluation, self)

    def detail(self, title: str, blocks: Blocks, is_headed: bool = True) -> Block:
        """Returns blocks that a full report prints. Any other has them only on screen, folded."""
        if self.level != "full":
            return OnScreen(title, blocks)
        return Section(title, blocks) if is_headed else Group("", blocks)

    def aside(self, title: str, blocks: Blocks, is_headed: bool = True) -> Block:
        """Returns detail that restates what stands beside it, which even a card folds away."""
        if self.evaluation.document == "card":
            return OnScreen(title, blocks)
        return self.detail(title, blocks, is_headed)

    def whose(self, kind: str, model: ModelResult) -> Paragraph:
        """Returns a note that says, with runs, if what follows are means or one run's figures."""
        return Paragraph(self.repeats.of_runs(kind, model), "note lead")
