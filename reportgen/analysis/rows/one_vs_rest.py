"""One class against the rest: the unit that every binary metric is defined on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from reportgen.analysis.inference.design import Design, picked
from reportgen.analysis.inference.influence import Cells
from reportgen.analysis.inference.intervals import Measured, Proportion, Undefined
from reportgen.analysis.inference.unseen import drawn_shares, suppose_unseen_rows
from reportgen.analysis.rows.placements import Placements, placements_of
from reportgen.analysis.rows.sweep import SortedScores, Sweep
from reportgen.predictions import Bools, Floats, Ints, Labels
from reportgen.results.estimates import Outcomes
from reportgen.results.model import Scale

# A row with no class is neither an alarm nor cleared, and is wrong. Four counts cannot say all
# three, so each metric names the way of counting it that gives its own value.
Counting = Literal[
    "unflagged",  # for a metric of the alarms, such as precision or recall
    "flagged",  # for a share of the cleared rows, such as NPV
    "wrong",  # for one that credits a cleared negative, such as accuracy or specificity
]


class Counts(NamedTuple):
    """The four outcomes, in the order of `hit_cells`: each class wrong, then right."""

    fp: float = 0.0
    tn: float = 0.0
    fn: float = 0.0
    tp: float = 0.0

    @classmethod
    def at(cls, base_rate: float, recall: float, specificity: float) -> "Counts":
        """Returns the four outcomes as shares of all rows, at these rates."""
        rest = 1 - base_rate
        return cls(
            fp=rest * (1 - specificity),
            tn=rest * specificity,
            fn=base_rate * (1 - recall),
            tp=base_rate * recall,
        )

    @property
    def swapped(self) -> "Counts":
        """The same counts, with the negatives as the class to find."""
        return Counts(fp=self.fn, tn=self.tp, fn=self.fp, tp=self.tn)


def hit_cells(truth: Labels, right: Bools, classes: int, design: Design) -> Cells:
    """Returns cells in which 2k holds class k's wrong rows, and 2k + 1 its right ones."""
    codes = truth.astype(np.min_scalar_type(2 * classes))
    codes *= 2
    codes += right
    return Cells.from_codes(codes, 2 * classes, design)


def answer_cells(right: Bools, undecided: Ints | None, design: Design) -> Cells:
    """Returns four cells: the wrong rows, the right, the invalid and those handed over."""
    codes = right.view(np.int8)
    if undecided is not None:
        codes = np.where(undecided < 0, codes, 2 + undecided).astype(np.int8)
    return Cells.from_codes(codes, 4, design)


def lacks_a_class(positives: int) -> Undefined:
    """Returns why a metric is undefined on rows that are all positive or all negative."""
    return Undefined("no-negatives" if positives else "no-positives")


@dataclass(frozen=True, eq=False)
class OneVsRest:
    is_positive: Bools
    design: Design
    flagged: Bools | None = None
    scores: Floats | None = None
    scale: Scale | None = None
    undecided: Ints | None = None  # INVALID or ABSTAINED where a prediction is no class, else < 0
    hidden_alarms: float = 0.0  # the weight of those in strata where no alarm was labelled

    def deciding(self, flagged: Bools) -> "OneVsRest":
        """Returns the same truth with these decisions, and no scores."""
        return OneVsRest(self.is_positive, self.design, flagged)

    def swapped(self) -> "OneVsRest":
        """Returns the same decisions, with the negatives as the class to find."""
        assert self.flagged is not None
        return OneVsRest(~self.is_positive, self.design, ~self.flagged)

    @cached_property
    def supposed(self) -> "OneVsRest | None":
        """These rows with the heavy ones that may have gone unseen, if there could be any."""
        if not (found := suppose_unseen_rows(self.design, self.is_positive, self.flagged)):
            return None
        arrays = (self.flagged, self.scores, self.undecided)
        flagged, scores, undecided = (picked(own, found.entries) for own in arrays)
        truth = self.is_positive[found.entries] != found.is_copy
        return OneVsRest(truth, found.design, flagged, scores, self.scale, undecided)

    @cached_property
    def drawn_counts(self) -> Floats | None:
        """Plausible values of the four counts, where the rows were drawn from strata."""
        return drawn_shares(self.cells)

    def counting(self, undecided: Counting) -> "OneVsRest":
        """Returns these rows, with those that were given no class counted in this way."""
        return self._countings.get(undecided, self)

    @cached_property
    def _countings(self) -> dict[Counting, "OneVsRest"]:
        if self.undecided is None or self.flagged is None:
            return {}
        flagged = self.flagged | (self.undecided >= 0)
        wrong = np.where(self.is_positive, self.flagged, flagged)
        return {"flagged": self.deciding(flagged), "wrong": self.deciding(wrong)}

    @cached_property
    def positive_rows(self) -> int:
        return self.design.rows_in(self.is_positive)

    @cached_property
    def rows(self) -> int:
        return self.design.rows(len(self.is_positive))

    @property
    def rarer_rows(self) -> int:
        """The number of positives or of negatives, whichever is smaller."""
        return min(self.positive_rows, self.rows - self.positive_rows)

    @cached_property
    def positives(self) -> Ints:
        return np.flatnonzero(self.is_positive)

    @property
    def has_both_classes(self) -> bool:
        return 0 < self.positive_rows < self.rows

    @cached_property
    def base_rate(self) -> float:
        if self.design.weights is None or not self.has_both_classes:
            return self.positive_rows / max(1, self.rows)
        weights = self.design.row_weights(len(self.is_positive))
        return float(weights[self.is_positive].sum() / weights.sum())

    @cached_property
    def cells(self) -> Cells:
        assert self.flagged is not None
        codes = np.equal(self.flagged, self.is_positive).view(np.uint8)
        codes += self.is_positive  # twice, and in place: these may be all the cells of a matrix
        codes += self.is_positive
        return Cells.from_codes(codes, 4, self.design)

    @cached_property
    def answers(self) -> Cells:
        assert self.flagged is not None
        if self.undecided is None:
            return self.cells.merged(np.array([0, 1, 0, 1], np.int8), 4)
        return answer_cells(self.flagged == self.is_positive, self.undecided, self.design)

    @cached_property
    def counts(self) -> Counts:
        return Counts(*self.cells.weight.tolist())

    @property
    def outcomes(self) -> Outcomes | None:
        if self.flagged is None:
            return None
        fp, tn, fn, tp = map(int, self.cells.rows)
        return Outcomes(caught=tp, missed=fn, false_alarms=fp, cleared=tn)

    def proportion(self, part: Counts, whole: Counts) -> Proportion:
        return Proportion(self.cells, np.array(part, float), np.array(whole, float))

    @cached_property
    def rates(self) -> tuple[Proportion, Proportion, Proportion]:
        """Base rate, recall and specificity: independent, and together they fix all four counts."""
        return (
            self.proportion(Counts(tp=1, fn=1), Counts(1, 1, 1, 1)),
            self.proportion(Counts(tp=1), Counts(tp=1, fn=1)),
            self.proportion(Counts(tn=1), Counts(tn=1, fp=1)),
        )

    @cached_property
    def sweep(self) -> Sweep:
        assert self.scores is not None
        design = self.design
        sides = ((self.is_positive, design.miss_costs), (~self.is_positive, design.alarm_costs))
        return Sweep(*(SortedScores.of(self.scores, rows, design, costs) for rows, costs in sides))

    @property
    def stakes(self) -> Floats | None:
        """What an error on each row costs, where the rows differ in that."""
        miss, alarm = self.design.miss_costs, self.design.alarm_costs
        if miss is None and alarm is None:
            return None
        return np.where(
            self.is_positive, 1.0 if miss is None else miss, 1.0 if alarm is None else alarm
        )

    @property
    def unranked(self) -> Undefined | None:
        """Why the scores' order cannot be judged, if it cannot."""
        if self.scores is None:
            return Undefined("no-scores")
        return None if self.has_both_classes else lacks_a_class(self.positive_rows)

    @cached_property
    def placements(self) -> Placements | Undefined:
        if self.unranked:
            return self.unranked
        assert self.scores is not None
        return placements_of(self.sweep, self.is_positive, self.scores, self.design)

    @cached_property
    def areas(self) -> dict[object, Measured]:
        """The areas measured so far, by formula, since one metric may restate another."""
        return {}

    @cached_property
    def probabilities(self) -> Floats | None:
        if self.scale == "logit":
            return np.asarray(special.expit(self.scores))
        return self.scores if self.scale == "probability" else None
