"""The declared metrics together, and the questions that the rest of the product asks of them."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from reportgen.analysis.metrics import agreement, answers, areas, losses, ranks, rates
from reportgen.analysis.metrics.costs import expected_cost
from reportgen.analysis.metrics.declaration import Averaged, Metric, Use
from reportgen.analysis.metrics.tuned import aim_of, goal_of, tuned
from reportgen.inputs.settings import Settings
from reportgen.results.data import Task
from reportgen.results.decisions import Costs, Goal
from reportgen.results.estimates import MetricInfo
from reportgen.results.evaluation import Evaluation

# In the order of the main table.
STANDARD = (
    *rates.METRICS,
    *agreement.METRICS,
    *areas.METRICS,
    *ranks.METRICS,
    *losses.METRICS,
    *answers.METRICS,
)


@dataclass(frozen=True)
class Registry:
    """The standard metrics, and those that a beta, costs or a goal call for."""

    beta: float | None = None
    costs: Costs | None = None
    goal: Goal | None = None

    @classmethod
    def of(cls, settings: Settings, flagged: float | None = None) -> "Registry":
        """Returns the settings' registry. `flagged` is a capacity in rows, as a share of them."""
        given = (settings.cost_fp, settings.cost_fn)
        false_alarm, miss = (cost if isinstance(cost, float) else 1 for cost in given)
        of_alarms, of_misses = (cost if isinstance(cost, str) else None for cost in given)
        costs = None
        if given != (None, None):
            costs = Costs(
                false_alarm=false_alarm,
                miss=miss,
                false_alarm_column=of_alarms,
                miss_column=of_misses,
            )
        return cls(settings.beta, costs, goal_of(settings, costs, flagged))

    @classmethod
    def behind(cls, evaluation: Evaluation) -> "Registry":
        """Returns the registry that an evaluation was made with."""
        points = (model.recommended for model in evaluation.models if model.recommended)
        return cls(evaluation.beta, evaluation.costs, next((p.goal for p in points), None))

    @cached_property
    def metrics(self) -> tuple[Metric, ...]:
        f_beta = [rates.f_score("f_beta", self.beta)] if self.beta else []
        return (*STANDARD, *f_beta, *([expected_cost(self.costs)] if self.costs else []))

    @property
    def of_decisions(self) -> tuple[Metric, ...]:
        """The metrics that a threshold changes."""
        return tuple(metric for metric in self.metrics if metric.needs == "decisions")

    @cached_property
    def tuned(self) -> Metric | None:
        return tuned(aim_of(self.goal, self.costs)) if self.goal else None

    @property
    def with_tuned(self) -> tuple[Metric, ...]:
        return (*self.metrics, *filter(None, [self.tuned]))

    @cached_property
    def by_key(self) -> dict[str, Metric]:
        """The metric of each key. An average's key leads to the metric that is averaged."""
        return {key: metric for metric in self.with_tuned for key in metric.every_key}

    def info(self, tasks: Collection[Task]) -> dict[str, MetricInfo]:
        return {key: metric.info(tasks) for key, metric in self.by_key.items()}

    def is_in_table(self, key: str) -> bool:
        return key in self.by_key and self.by_key[key].in_table

    def is_detail(self, key: str) -> bool:
        return key in self.by_key and self.by_key[key].is_detail

    def used_for(self, use: Use, task: Task) -> tuple[str, ...]:
        leading_first = sorted(self.metrics, key=lambda metric: not metric.leads)
        keys = (item for metric in leading_first for item in metric.keys(task).items())
        return tuple(key for key, uses in keys if use in uses)

    def in_class_table(self, task: Task) -> tuple[str, ...]:
        forms = ((metric.key, metric.form(task)) for metric in self.metrics)
        return tuple(k for k, form in forms if isinstance(form, Averaged) and form.in_class_table)

    @property
    def rankable(self) -> list[str]:
        """The keys that can rank models. A micro area has no paired test to call a tie with."""
        return [
            key
            for key, metric in self.by_key.items()
            if metric.better and not (metric.needs == "ranking" and key == f"{metric.key}_micro")
        ]
