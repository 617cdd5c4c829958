"""What a model's scores mean, checked against its predicted labels."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from reportgen.chunks import dot
from reportgen.errors import InputError, listed, option
from reportgen.inputs.settings import Settings
from reportgen.loader.encode.indicators import in_order
from reportgen.loader.encode.labels import LabelCodebook, classes_option
from reportgen.loader.encode.scales import in_range, scale_of
from reportgen.loader.encode.usable import UsableRows
from reportgen.loader.plan import ColumnSet, ModelPlan
from reportgen.loader.profiles.evidence import STRAY
from reportgen.loader.table.spelling import is_numeric
from reportgen.predictions import Bools, Floats, Ints, Model
from reportgen.ranked import SortedValues
from reportgen.results.data import Note
from reportgen.results.model import Scale

_SUM_SLACK = 0.02  # probabilities are often rounded to two places
_ROUNDING = 0.005  # the most that two places are off by; k such errors add up as the root of k
_FEW_DISAGREE = 0.01  # the share of rows that ties and rounding may explain
_BACKWARDS = 0.1  # how much less often positives must lie above the median than negatives
_ENOUGH_ROWS = 20  # for it to be odd that no probability is under a half
_LONG_ODDS = 100  # against confidences falling in the labels' order by luck
_Reading = Literal["positive", "negative", "confidence"]


def _is_cut(scores: Floats, flagged: Bools) -> bool:
    """True if some threshold gives these labels. Rounding may leave ties on it."""
    lowest_flagged = scores.min(where=flagged, initial=np.inf)
    return bool(lowest_flagged >= scores.max(where=~flagged, initial=-np.inf))


def _lowest_wins(values: Floats, labels: Ints) -> bool:
    """True if the predicted class has the least score, as with a cost or a distance."""
    chosen = values[np.arange(len(values)), labels]
    is_least, is_most = chosen <= values.min(axis=1), chosen >= values.max(axis=1)
    return bool(is_least.mean() >= 1 - _FEW_DISAGREE > is_most.mean())


@dataclass
class ScoreReader:
    plan: ModelPlan
    column_set: ColumnSet
    book: LabelCodebook
    positive: int | None
    settings: Settings
    rows: UsableRows
    predicted: Ints | None
    notes: list[Note] = field(default_factory=list)

    def read(self, model: Model) -> Model:
        """Returns the model with its scores as those of the positive class, or of each in turn."""
        values, asked = model.scores, self.settings.score_type
        assert values is not None
        if values.ndim == 1 and self.positive is None:
            self._explain_lone_score()
            return replace(model, scores=None, confidence=values)
        scores, scale = self._by_class(values) if values.ndim == 2 else self._of_one_class(values)
        self._note(
            "score-type", type="reversed" if asked == "reversed" else scale, given=bool(asked)
        )
        return replace(model, predicted=self.predicted, scores=scores, scale=scale)

    def _note(self, code: str, warning: bool = False, **details: object) -> None:
        about = {"column": self.column_set.first.name, "columns": len(self.column_set.columns)}
        self.notes.append(Note(code=code, details=about | details, warning=warning))

    def _explain_lone_score(self) -> None:
        if self.predicted is not None and not self.column_set.classes:
            if not self.settings.abstain:
                self._note("confidence-unused")
            return
        classes = self.book.classes
        raise self.column_set.first.error(
            f"one score cannot decide between the {len(classes):,} classes {listed(classes)}. The "
            f"rarest is {self.book.locate_rarest()}. Give a score for each class or a predicted "
            "label. If there should be two classes, correct the stray labels, or add "
            f"{option('ignore')} for those that mean no label. If the truth is a measurement, "
            "this is a regression's output, which reportgen does not evaluate."
        )

    @cached_property
    def _answered(self) -> Bools | slice:
        """The rows whose predicted label is a class. Only they can bear out a reading."""
        classes = len(self.book.keys)
        if self.predicted is None or self.predicted.max() < classes:
            return slice(None)
        if self.predicted.min() >= classes:
            raise self.column_set.first.error(
                "no row is decided, so the scores cannot be checked against a label. "
                "Leave out the predictions to judge the scores alone."
            )
        return self.predicted < classes

    @property
    def _labels(self) -> Ints | None:
        return None if self.predicted is None else self.predicted[self._answered]

    @property
    def _sizes(self) -> Floats:
        """How many rows each answered line stands for."""
        truth, counts = self.rows.truth, self.rows.counts
        return (np.broadcast_to(1.0, len(truth)) if counts is None else counts)[self._answered]

    def _disagree(self, rows: int) -> None:
        """Notes that labels and scores disagree. Labels that were only guessed are dropped."""
        total = float(self._sizes.sum())
        if (pred := self.plan.pred) and pred.reason == "beside-truth":
            self._note("label-ignored", warning=True, label=pred.first.name)
            self.predicted = None
        else:
            self._note("labels-disagree", warning=rows > _FEW_DISAGREE * total, rows=rows)

    def _of_one_class(self, values: Floats) -> tuple[Floats, Scale]:
        column_set, classes, positive = self.column_set, self.book.classes, self.positive
        assert positive is not None
        scale = scale_of(column_set, values, self.settings)
        values = in_range(values, scale)
        mirror = 1.0 if scale == "probability" else 0.0  # the other class's score is this less it
        answered = self._answered
        flagged = None if self._labels is None else self._labels == positive
        reading: _Reading
        if named := column_set.classes:
            reading = "positive" if self.book.index(named[0]) == positive else "negative"
        else:
            reading = self._reading(values[answered], flagged, scale)
        if reading == "confidence":
            assert flagged is not None
            self._note("confidence", positive=classes[positive])
            of_positive = np.full(len(values), mirror / 2)  # where there is no label to be sure of
            of_positive[answered] = np.where(flagged, values[answered], mirror - values[answered])
            return of_positive, scale
        if reading == "negative":
            self._note("other-class", warning=not column_set.classes, label=classes[1 - positive])
            values = mirror - values
        if flagged is None and not column_set.classes and self._runs_backwards(values):
            self._note("runs-backwards", warning=True, label=classes[positive])
        self._check_cut(values)
        return values, scale

    def _runs_backwards(self, values: Floats) -> bool:
        """True if positive rows lie above the median score clearly less often than the others."""
        rows = self.rows.is_labelled
        is_positive = self.rows.truth[rows] == self.positive
        values, sizes = values[rows], self._sizes[rows]
        if self.settings.score_type == "reversed" or not 0 < is_positive.sum() < len(values):
            return False
        ranked = SortedValues.of(values, None if self.rows.counts is None else sizes)
        above = values >= ranked.at([(ranked.rows - 1) // 2, ranked.rows // 2]).mean()
        sides = (is_positive, ~is_positive)
        of_positives, of_others = (dot(sizes, above & s) / dot(sizes, s) for s in sides)
        return bool(of_positives < of_others - _BACKWARDS)

    def _check_cut(self, scores: Floats) -> None:
        """Notes how few rows, at best, a threshold would decide otherwise than the labels do."""
        if self._labels is None:
            return
        scores, flagged = scores[self._answered], self._labels == self.positive
        if not _is_cut(scores, flagged):
            order = np.lexsort((flagged, scores))
            raised, cleared = (self._sizes[order] * side[order] for side in (flagged, ~flagged))
            self._disagree(
                int((np.cumsum(raised) + np.cumsum(cleared[::-1])[::-1] - cleared).min())
            )

    def _reading(self, values: Floats, flagged: Bools | None, scale: Scale) -> _Reading:
        """Returns which class an unnamed score is for: positive, negative or predicted."""
        asked, column = self.settings.score_type, self.column_set.first
        is_named = (asked or self.column_set.hint) == "confidence"
        never_low = scale == "probability" and values.min() >= 0.5
        if flagged is None:
            if asked == "confidence" or (is_named and never_low):
                raise column.error(
                    "a confidence says nothing without the predicted label. Name that with "
                    f"{option('pred')}. If this is the positive class's probability, add "
                    f"{option('score_type', 'probability')}."
                )
            if never_low and not asked and self._sizes.sum() >= _ENOUGH_ROWS:
                self._note("never-below-half", warning=True)
            return "positive"
        if asked:
            return "confidence" if asked == "confidence" else "positive"
        rows, alarms = int(self._sizes.sum()), int(dot(self._sizes, flagged))
        if never_low:
            if is_named or alarms == 0 or not _is_cut(values, flagged):
                return "confidence"
            # A high threshold would look like this; so, by luck, would a few confidences.
            orders = (
                math.lgamma(rows + 1) - math.lgamma(alarms + 1) - math.lgamma(rows - alarms + 1)
            )
            if alarms < rows and orders < math.log(_LONG_ODDS):
                raise column.error(
                    "it could be the positive class's probability or the predicted class's. Add "
                    f"{option('score_type', 'probability')} or "
                    f"{option('score_type', 'confidence')}."
                )
            return "positive"
        if _is_cut(values, flagged):
            return "positive"
        if scale == "rank" and values.min() >= 50 and values.max() <= 100:
            raise column.error(
                "it looks like the predicted label's confidence in percent. Divide it by 100, or "
                f"add {option('score_type', 'rank')} if it scores the positive class."
            )
        if _is_cut(-values, flagged):
            return "negative"
        if scale == "probability" and _is_cut(np.where(flagged, values, 1 - values), flagged):
            return "confidence"  # under a threshold other than 0.5
        if is_named:
            raise column.error(
                "it fits the predicted labels neither as a confidence nor as the positive class's "
                f"probability. Add {option('score_type', 'confidence')} or "
                f"{option('score_type', 'probability')}."
            )
        return "positive"

    def _by_class(self, values: Floats) -> tuple[Floats, Scale]:
        column_set, asked = self.column_set, self.settings.score_type
        if asked == "confidence":
            raise column_set.first.error(
                f"there is a score for each class, so leave {option('score_type')} out."
            )
        if asked == "reversed" and self.positive is not None:
            raise column_set.first.error(
                f"a threshold in your own units needs one score. Name the positive class's with "
                f"{option('score')}, or leave {option('score_type')} out."
            )
        values = in_order(values, self._order(values))
        scale = scale_of(column_set, values, self.settings)
        if scale == "rank" and not asked:
            is_log = values.max() <= 0 and np.allclose(
                np.exp(values).sum(axis=1), 1, atol=_SUM_SLACK
            )
            scale = "logit" if is_log else "margin"
        if scale == "probability":
            scale = self._check_sums(values)
        values = in_range(values, scale)
        labels, answered = self._labels, self._answered
        may_be_costs = scale in ("margin", "rank") and not asked
        if labels is not None and may_be_costs and _lowest_wins(values[answered], labels):
            self._note("lowest-wins")
            values = -values
        if (positive := self.positive) is not None:
            own, other = (np.asarray(values[:, k], np.float64) for k in (positive, 1 - positive))
            scores = np.ascontiguousarray(own) if scale == "probability" else own - other
            self._check_cut(scores)
            return scores, "margin" if scale == "rank" else scale
        if labels is not None:
            chosen = values[np.arange(len(values))[answered], labels]
            if rows := int(dot(self._sizes, chosen < values.max(axis=1)[answered])):
                self._disagree(rows)
        return values, scale

    def _check_sums(self, values: Floats) -> Scale:
        """Returns "probability" if each row sums to 1. If not, it raises or returns "rank"."""
        sums = values.sum(axis=1, dtype=np.float64)
        rounded = bool(np.allclose(values[:100], values[:100].round(2)))
        slack = max(_SUM_SLACK, _ROUNDING * math.sqrt(values.shape[1]) * 2 * rounded) + STRAY
        if not (off := np.abs(sums - 1) > slack).any():
            return "probability"
        row, names = int(off.argmax()), self.column_set.names
        is_decided = self.predicted is not None and self.column_set.hint == "score"
        may_be_models = values.shape[1] == 2 and not is_decided
        if self.settings.score_type or off.mean() < 0.5 or may_be_models:
            models = f" If each column is a model, add {option('model', *names)}."
            raise self.column_set.first.error(
                f"the classes' probabilities sum to {sums[row]:.3g}, not 1. Correct them, or add "
                f"{option('score_type', 'rank')} to only rank by "
                f"them.{models if len(names) > 1 else ''}",
                row,
            )
        self._note("sums-not-one", warning=True)
        return "rank"

    def _order(self, values: Floats) -> list[int]:
        """Returns each class's position among the scores."""
        book, column_set, width = self.book, self.column_set, values.shape[1]
        if column_set.classes:
            at = {book.index(label): position for position, label in enumerate(column_set.classes)}
            if len(at) < width:
                raise column_set.first.error(
                    f"two of {listed(column_set.names)} name the same class."
                )
            if absent := [label for index, label in enumerate(book.classes) if index not in at]:
                raise InputError(
                    f"{column_set.first.source} has the scores {listed(column_set.names)}, but "
                    f"none for the class {listed(absent)}. Add it, or name every column with "
                    f"{option('score')}."
                )
            return [at[index] for index in range(len(book.keys))]
        if width != len(book.keys):
            raise column_set.first.error(
                f"a row has {width} scores, but there are {len(book.keys)} classes: "
                f"{listed(book.classes)}. List every class in the scores' order with "
                f"{option('classes')}."
            )
        if self.settings.classes:
            return list(range(width))
        if (labels := self._labels) is not None:
            pairs = np.unique(
                labels.astype(np.int64) * width + values.argmax(axis=1)[self._answered]
            )
            at = dict(zip((pairs // width).tolist(), (pairs % width).tolist(), strict=True))
            if len(pairs) == len(at) == len(set(at.values())) >= width - 1:
                unused = list(set(range(width)) - set(at.values()))
                self._note("order-from-labels")
                return [at[index] if index in at else unused[0] for index in range(width)]
        if not all(map(is_numeric, book.keys)):
            raise column_set.first.error(
                "the scores do not say which class each is for. List the classes in the scores' "
                f"order, with {classes_option(book.classes)}."
            )
        self._note("order-numeric")
        return list(range(width))
