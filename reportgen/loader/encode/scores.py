"""What a model's scores mean, checked against its predicted labels."""

import math
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from reportgen.errors import InputError, listed, quoted
from reportgen.inputs.settings import Settings
from reportgen.loader.encode.labels import LabelBook
from reportgen.loader.roles.assignment import Block, Output
from reportgen.loader.roles.candidates import options
from reportgen.loader.table.spelling import is_numeric
from reportgen.predictions import Bools, Floats, Ints, Model
from reportgen.results.evaluation import Note, Scale

_SLACK = 1e-6  # float32 sums stray this far outside 0 to 1
_SUM_SLACK = 0.02  # probabilities are often rounded to two places


def raw_scores(block: Block, settings: Settings) -> Floats:
    """A matrix that was stored as float32 stays so."""
    if len(block.columns) == 1:
        values = block.first.numbers
        values = np.asarray(values[:, 0], np.float64) if values.shape[1:] == (1,) else values
    elif vectors := [column for column in block.columns if column.kind == "vector"]:
        raise vectors[0].error("it holds vectors. Name it alone with --score.")
    else:
        single = all(column.data.type == pa.float32() for column in block.columns)
        values = np.empty((len(block.first), len(block.columns)), "f4" if single else "f8", "F")
        for index, column in enumerate(block.columns):
            values[:, index] = column.numbers
    if settings.score_type in ("logit", "rank"):
        return values
    if block.hint == "log-probability" and not np.any(values > 0):
        return np.exp(values, dtype=np.float64)
    if all("%" in name for name in block.names) and np.any(values > 1):
        return np.round(values.astype(np.float64) / 100, 14)
    return values


def scale_of(block: Block, values: Floats, settings: Settings) -> Scale:
    hint = settings.score_type or block.hint
    if hint in ("logit", "margin", "rank"):
        return hint  # type: ignore[return-value]
    if values.min() >= -_SLACK and values.max() <= 1 + _SLACK:
        return "probability"
    if hint in ("probability", "confidence"):
        row, *at = np.argwhere((values < -_SLACK) | (values > 1 + _SLACK))[0]
        column = block.columns[at[0] if len(block.columns) > 1 else 0]
        raise column.error(
            f"{column.cell(row)} is no probability, which lies from 0 to 1. Divide percentages by "
            "100, or add --score-type logit or --score-type rank.",
            int(row),
        )
    return "rank"


def in_range(values: Floats, scale: Scale) -> Floats:
    strays = scale == "probability" and (values.min() < 0 or values.max() > 1)
    return np.clip(values, 0, 1) if strays else values


def _is_cut(scores: Floats, flagged: Bools) -> bool:
    """Does some threshold give these labels? Rounding may leave ties on it."""
    lowest_flagged = scores.min(where=flagged, initial=np.inf)
    return bool(lowest_flagged >= scores.max(where=~flagged, initial=-np.inf))


@dataclass
class ScoreReader:
    output: Output
    block: Block
    book: LabelBook
    positive: int | None
    settings: Settings
    truth: Ints
    predicted: Ints | None
    notes: list[Note] = field(default_factory=list)

    def read(self, values: Floats) -> Model:
        scores: Floats | None
        scale: Scale | None
        if values.ndim == 2:
            scores, scale = self._by_class(values)
        elif self.positive is not None:
            scores, scale = self._of_one_class(values)
        else:
            self._explain_lone_score()
            scores, scale = None, None
        if scale:
            self._note("score-type", type=scale, given=bool(self.settings.score_type))
        self.output.table.notes.extend(self.notes)
        return Model(self.output.name, self.predicted, scores, scale)

    def _note(self, code: str, warning: bool = False, **details: object) -> None:
        details = {"column": self.block.first.name, "columns": len(self.block.columns)} | details
        self.notes.append(Note(code=code, details=details, warning=warning))

    def _explain_lone_score(self) -> None:
        if self.predicted is not None and not self.block.classes:
            self._note("confidence-unused")
            return
        classes = self.book.classes
        raise self.block.first.error(
            f"one score cannot decide between the {len(classes):,} classes {listed(classes)}. "
            f"The rarest is {self.book.locate_rarest()}. "
            "Give a score for each class or a predicted label. If there should be two classes, "
            "correct the stray labels, or add --na-labels missing. If the truth is a measurement, "
            "this is a regression's output, which reportgen does not evaluate."
        )

    def _disagree(self, rows: int, total: int) -> None:
        """A `label` column taken for the prediction on its name alone yields to the scores."""
        if self.output.pred_is_a_guess and self.output.pred:
            self._note("label-ignored", warning=True, label=self.output.pred.first.name)
            self.predicted = None
        else:
            self._note("labels-disagree", warning=rows > 0.01 * total, rows=rows)

    def _of_one_class(self, values: Floats) -> tuple[Floats, Scale]:
        block, classes, positive = self.block, self.book.classes, self.positive
        assert positive is not None
        scale = scale_of(block, values, self.settings)
        values = in_range(values, scale)
        mirror = 1.0 if scale == "probability" else 0.0  # the other class's score is this less it
        flagged = None if self.predicted is None else self.predicted == positive
        if block.classes:
            reading = "positive" if self.book.index(block.classes[0]) == positive else "negative"
        else:
            reading = self._reading(values, flagged, scale)
        if reading == "confidence":
            assert flagged is not None
            self._note("confidence", positive=classes[positive])
            return np.where(flagged, values, mirror - values), scale
        if reading == "negative":
            self._note("other-class", warning=not block.classes, label=classes[1 - positive])
            values = mirror - values
        is_positive = self.truth == positive
        if flagged is None and not block.classes and 0 < is_positive.sum() < len(values):
            above = values >= np.median(values)
            if above[is_positive].mean() < above[~is_positive].mean() - 0.1:
                self._note("runs-backwards", warning=True, label=classes[positive])
        if flagged is not None and not _is_cut(values, flagged):
            by_score = flagged[np.argsort(values)]
            errors = np.cumsum(by_score) + np.cumsum(~by_score[::-1])[::-1] - ~by_score
            self._disagree(int(errors.min()), len(values))
        return values, scale

    def _reading(self, values: Floats, flagged: Bools | None, scale: Scale) -> str:
        """Is an unnamed score the positive class's, the negative's, or the predicted one's?"""
        asked, column = self.settings.score_type, self.block.first
        is_named = (asked or self.block.hint) == "confidence"
        never_low = scale == "probability" and values.min() >= 0.5
        if flagged is None:
            if asked == "confidence" or (is_named and never_low):
                raise column.error(
                    "a confidence says nothing without the predicted label. Name that with --pred. "
                    "If this is the positive class's probability, add --score-type probability."
                )
            if never_low and not asked and len(values) >= 20:
                self._note("never-below-half", warning=True)
            return "positive"
        if asked:
            return "confidence" if asked == "confidence" else "positive"
        rows, alarms = len(flagged), int(flagged.sum())
        if never_low:
            if is_named or alarms == 0 or not _is_cut(values, flagged):
                return "confidence"
            # A high threshold would look like this; so, by luck, would a few confidences.
            orders = (
                math.lgamma(rows + 1) - math.lgamma(alarms + 1) - math.lgamma(rows - alarms + 1)
            )
            if alarms < rows and orders < math.log(100):
                raise column.error(
                    "it could be the positive class's probability or the predicted class's. "
                    "Add --score-type probability or --score-type confidence."
                )
            return "positive"
        if _is_cut(values, flagged):
            return "positive"
        if scale == "rank" and values.min() >= 50 and values.max() <= 100:
            raise column.error(
                "it looks like the predicted label's confidence in percent. Divide it by 100, or "
                "add --score-type rank if it scores the positive class."
            )
        if _is_cut(-values, flagged):
            return "negative"
        if scale == "probability" and _is_cut(np.where(flagged, values, 1 - values), flagged):
            return "confidence"  # under a threshold other than 0.5
        if is_named:
            raise column.error(
                "it fits the predicted labels neither as a confidence nor as the positive class's "
                "probability. Add --score-type confidence or --score-type probability."
            )
        return "positive"

    def _by_class(self, values: Floats) -> tuple[Floats, Scale]:
        block, asked = self.block, self.settings.score_type
        if asked == "confidence":
            raise block.first.error("there is a score for each class, so leave --score-type out.")
        order = self._order(values)
        if order != list(range(values.shape[1])):
            values = values[:, order]
        scale = scale_of(block, values, self.settings)
        if scale == "rank" and not asked:
            is_log = values.max() <= 0 and np.allclose(
                np.exp(values).sum(axis=1), 1, atol=_SUM_SLACK
            )
            scale = "logit" if is_log else "margin"
        if scale == "probability":
            scale = self._check_sums(values)
        values = in_range(values, scale)
        if self.predicted is not None and self.positive is None:
            chosen = values[np.arange(len(values)), self.predicted]
            if rows := int(np.count_nonzero(chosen < values.max(axis=1))):
                self._disagree(rows, len(values))
        if self.positive is None:
            return values, scale
        own, other = (
            np.asarray(values[:, k], np.float64) for k in (self.positive, 1 - self.positive)
        )
        scores = np.ascontiguousarray(own) if scale == "probability" else own - other
        if self.predicted is not None and not _is_cut(scores, self.predicted == self.positive):
            self._disagree(
                int(np.sum((own > other) != (self.predicted == self.positive))), len(own)
            )
        return scores, "margin" if scale == "rank" else scale

    def _check_sums(self, values: Floats) -> Scale:
        sums = values.sum(axis=1, dtype=np.float64)
        rounded = bool(np.allclose(values[:100], values[:100].round(2)))
        slack = max(_SUM_SLACK, 0.005 * math.sqrt(values.shape[1]) * 2 * rounded) + _SLACK
        if not (off := np.abs(sums - 1) > slack).any():
            return "probability"
        row, names = int(off.argmax()), self.block.names
        if self.settings.score_type or off.mean() < 0.5 or values.shape[1] == 2:
            models = f" If each column is a model, add {options('--model', names, ' ')}."
            raise self.block.first.error(
                f"the classes' probabilities sum to {sums[row]:.3g}, not 1. Correct them, or add "
                f"--score-type rank to only rank by them.{models if len(names) > 1 else ''}",
                row,
            )
        self._note("sums-not-one", warning=True)
        return "rank"

    def _order(self, values: Floats) -> list[int]:
        """For each class, its position among the scores."""
        book, block, width = self.book, self.block, values.shape[1]
        if block.classes:
            at = {book.index(label): position for position, label in enumerate(block.classes)}
            if len(at) < width:
                raise block.first.error(f"two of {listed(block.names)} name the same class.")
            if absent := [label for index, label in enumerate(book.classes) if index not in at]:
                raise InputError(
                    f"{block.first.source} has the scores {listed(block.names)}, but none for "
                    f"the class {listed(absent)}. Add it, or name every column with --score."
                )
            return [at[index] for index in range(len(book.keys))]
        if width != len(book.keys):
            raise block.first.error(
                f"a row has {width} scores, but there are {len(book.keys)} classes: "
                f"{listed(book.classes)}. List every class in the scores' order with --classes."
            )
        if self.settings.classes:
            return list(range(width))
        if self.predicted is not None:
            pairs = np.unique(self.predicted.astype(np.int64) * width + values.argmax(axis=1))
            at = dict(zip((pairs // width).tolist(), (pairs % width).tolist(), strict=True))
            if len(pairs) == len(at) == len(set(at.values())) >= width - 1:
                unused = list(set(range(width)) - set(at.values()))
                self._note("order-from-labels")
                return [at[index] if index in at else unused[0] for index in range(width)]
        if not all(map(is_numeric, book.keys)):
            raise block.first.error(
                "the scores do not say which class each is for. List the classes in the scores' "
                f"order, as in --classes {quoted(','.join(book.classes[:8]), 200)}."
            )
        self._note("order-numeric")
        return list(range(width))
