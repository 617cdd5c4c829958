"""A threshold for one class of many, or for each label, and what it takes from the others."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reportgen.analysis.decisions.thresholds import BEST_F1, Advisor
from reportgen.analysis.inference.design import picked, sum_by
from reportgen.analysis.metrics.costs import expected_cost
from reportgen.analysis.metrics.declaration import Metric
from reportgen.analysis.rows.model_rows import ModelRows, decide_with_focus
from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.predictions import ABSTAINED, Bools, Floats
from reportgen.results.decisions import LIMITED, OperatingPoint, Taken, Takeover

_IN_BRIEF = ("precision", "recall", "f1", "f_beta", "expected_cost")  # for each of many labels


@dataclass(frozen=True, eq=False)
class ClassAdvisor:
    advisor: Advisor
    model_rows: ModelRows
    focus: int | None
    tuning: ModelRows | None = None

    def _takes_the_goal(self, index: int) -> bool:
        return index == self.focus or (self.focus is None and self.model_rows.task == "multilabel")

    def for_class(self, index: int) -> Advisor:
        """Returns an advisor with the user's goal if that is for this class, or else best F1."""
        registry = self.advisor.registry
        if registry.goal and self._takes_the_goal(index):
            return self.advisor
        return replace(self.advisor, registry=replace(registry, goal=BEST_F1, costs=None))

    def metrics(self, index: int) -> list[Metric]:
        costs = self.advisor.registry.costs
        return [expected_cost(costs)] if costs and self._takes_the_goal(index) else []

    def advice(self, index: int, binary: OneVsRest) -> dict[str, Any]:
        """Returns the class's recommendation, as fields. Without a goal it is for the best F1."""
        advisor, goal = self.advisor, self.advisor.registry.goal
        advice: dict[str, Any] = {}
        is_advised = index == self.focus or self.model_rows.task == "multilabel"
        tuning = None
        if self.tuning and is_advised:
            label = self.model_rows.classes[index]
            tuning = self.tuning.one_vs_rest(self.tuning.classes.index(label))
        if index == self.focus:
            points = tuple(advisor.describe(binary, t) for t in advisor.trials(binary, tuning))
            chosen = next((p for p in points if goal or p.goal == BEST_F1), None)
            advice = {"recommended": chosen, "menu": () if goal else points}
            if chosen and self.model_rows.task == "multiclass":
                advice["takeover"] = self._takeover(index, chosen)
        elif self.model_rows.task == "multilabel":
            advisor = self.for_class(index)
            for trial in advisor.trials(binary, tuning):
                limited = (LIMITED[name] for name in trial.goal.limits)
                advice["recommended"] = advisor.describe(binary, trial, (*_IN_BRIEF, *limited))
        return advice

    def _takeover(self, focus: int, point: OperatingPoint) -> Takeover:
        rows = self.model_rows
        design, classes = rows.design, len(rows.classes)
        assert rows.decided is not None and rows.matrix
        advised = decide_with_focus(focus, point.cut, rows.decided, rows.matrix)
        advised = np.where(rows.decided == classes + ABSTAINED, rows.decided, advised)

        def by_class(chosen: Bools, amounts: Floats | None) -> Floats:
            return sum_by(rows.truth[chosen], picked(amounts, chosen), classes)

        sizes = sum_by(rows.truth, design.mass, classes)
        called_before, called = (
            by_class(own == focus, design.counts) for own in (rows.decided, advised)
        )
        right_before, right = (
            by_class(own == rows.truth, design.mass) for own in (rows.decided, advised)
        )
        changed = [at for at in np.flatnonzero(called != called_before).tolist() if at != focus]
        changed.sort(key=lambda at: -abs(called[at] - called_before[at]))
        return Takeover(
            goal=point.goal,
            accuracy_before=right_before.sum() / sizes.sum(),
            accuracy=right.sum() / sizes.sum(),
            classes=tuple(
                Taken(
                    label=rows.classes[at],
                    rows_before=int(called_before[at]),
                    rows=int(called[at]),
                    recall_before=right_before[at] / sizes[at],
                    recall=right[at] / sizes[at],
                )
                for at in changed
            ),
        )
