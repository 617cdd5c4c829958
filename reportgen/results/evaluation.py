"""The result of an analysis: plain, frozen data that holds no rows. It is `report.json`."""

from typing import Literal

from reportgen.results.data import Data, Task
from reportgen.results.decisions import (
    Costs,
)
from reportgen.results.estimates import (
    MetricInfo,
    Record,
    derived,
)
from reportgen.results.judgement import (
    Baseline,
    Churn,
    Comparison,
    Gated,
    GateRules,
    ModelChoice,
    PastRelease,
    Release,
    RuleResult,
    ShippedPoint,
    Unjudged,
)
from reportgen.results.model import (
    ModelResult,
)
from reportgen.results.presentation import Card, ShownMetrics, Style

SCHEMA_VERSION = 1
_ROWS_TO_MISS = 10  # a smaller class may be absent from another sample by luck
Document = Literal["report", "card", "notes"]


class DataSet(Record):
    """What an Evaluation holds of its leading data set, for one of the others."""

    task: Task
    data: Data
    models: tuple[ModelResult, ...]
    comparisons: tuple[Comparison, ...] = ()
    churn: tuple[Churn, ...] = ()
    baseline: Baseline | None = None
    shown: ShownMetrics = derived(ShownMetrics())


class Evaluation(Record):
    schema_version: int = SCHEMA_VERSION
    document: Document = "report"
    reportgen_version: str
    date: str
    title: str | None
    task: Task
    costs: Costs | None
    beta: float | None
    data: Data
    models: tuple[ModelResult, ...]
    comparisons: tuple[Comparison, ...] = ()
    churn: tuple[Churn, ...] = ()
    baseline: Baseline | None = None
    other_datasets: tuple[DataSet, ...] = ()
    gate_rules: GateRules = GateRules()
    gate: tuple[RuleResult, ...] = ()
    gate_unjudged: tuple[Unjudged, ...] = ()
    choice: ModelChoice | None = None
    operating_point: ShippedPoint | None = None
    release: Release | None = None
    history: tuple[PastRelease, ...] = ()
    gated: tuple[Gated, ...] = ()  # where there is a history
    is_first_release: bool = False  # it was said to be, so rules that need a baseline are skipped
    is_reversed: bool = False  # a lower score is likelier, and flags a row at or under a threshold
    mistakes_listed: int | None = None  # the rows of mistakes.csv, if it was asked for
    option_checksums: dict[str, str] = {}  # of a card, to tell if a later config differs
    card: Card = Card()
    style: Style = Style()
    metric_info: dict[str, MetricInfo]
    shown: ShownMetrics = derived(ShownMetrics())
    for_author: bool = derived(True)  # its sentences name options and codes, as a terminal's do

    @property
    def datasets(self) -> tuple["Evaluation", ...]:
        """Each data set as if it had been evaluated alone, with the leading one first."""
        if not self.other_datasets:
            return (self,)
        alone = self.model_copy(update={"other_datasets": ()})
        of_the_lead = {"choice": None, "operating_point": None, "release": None, "history": ()}
        others = (alone.model_copy(update=of_the_lead | dict(item)) for item in self.other_datasets)
        return (alone, *others)

    @property
    def sign(self) -> int:
        """-1 if the scores are reversed, and else 1."""
        return -1 if self.is_reversed else 1

    @property
    def held_out(self) -> tuple["Evaluation", ...]:
        """The leading data set, and the others that are not training rows."""
        lead, *others = self.datasets
        return (lead, *(item for item in others if item.data.stage != "training"))

    @property
    def baseline_model(self) -> ModelResult | None:
        if not self.baseline:
            return None
        namesakes = (model for model in self.models if model.name == self.baseline.name)
        return self.baseline.saved or next(namesakes)

    @property
    def is_unchanged(self) -> bool:
        """True if there is a baseline, and the release is exactly the same on this data set."""
        return bool(self.baseline and self.baseline.is_identical)

    @property
    def unmet_requirements(self) -> list[RuleResult]:
        """The rules on figures that failed."""
        return [rule for rule in self.gate if rule.kind != "fail-on" and not rule.passed]

    def may_show_groups_under(self, rows: int) -> bool:
        """True if it has figures for parts of the rows that were not pooled up to this size."""
        models = [model for item in self.datasets for model in (*item.models, item.baseline_model)]
        has_parts = any(model and (model.named_parts or model.weak_groups) for model in models)
        is_divided = has_parts or bool(self.other_datasets) or any(m and m.folds for m in models)
        return is_divided and (self.data.min_group or 0) < rows

    @property
    def lost_classes(self) -> list[str]:
        """The classes that a saved baseline had ten rows or more of, and these rows lack."""
        present = {item.label for item in self.data.classes if item.count}
        earlier = self.baseline.saved.classes if self.baseline and self.baseline.saved else ()
        return [
            item.label
            for item in earlier
            if item.label not in present and item.outcomes
            if item.outcomes.caught + item.outcomes.missed >= _ROWS_TO_MISS
        ]

    @property
    def judged_models(self) -> tuple[ModelResult, ...]:
        return tuple(model for model in self.models if model is not self.baseline_model)

    @property
    def shipped_model(self) -> ModelResult | None:
        """The chosen model, or the only one."""
        if self.choice:
            return next((model for model in self.models if model.name == self.choice.model), None)
        return None if self.judged_models[1:] else self.judged_models[0]
