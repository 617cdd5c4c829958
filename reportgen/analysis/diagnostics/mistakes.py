"""The rows to look at: the most confident errors, and those that a release broke."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.predictions import ABSTAINED, Floats, Ints, Labels
from reportgen.results.mistakes import Cell, Kind

Columns = dict[str, list[Cell]]


@dataclass(frozen=True, eq=False)
class _WrongRows:
    """One model's wrong rows, and how confident it was of each."""

    rows: ModelRows
    sign: int  # turns the scores into the user's own units

    @cached_property
    def wrong(self) -> Ints:
        """The wrong rows. One that was handed to a person is no mistake."""
        undecided = self.rows.undecided
        return np.flatnonzero(~self.rows.is_right & (undecided is None or undecided != ABSTAINED))

    @cached_property
    def sureness(self) -> Floats:
        """For each wrong row, the share of the errors that are less confident. Any scale has it."""
        _, at, ties = np.unique(self._margins, return_inverse=True, return_counts=True)
        return np.asarray((np.cumsum(ties) - ties / 2)[at] / max(1, len(at)))

    @property
    def _margins(self) -> Floats:
        """The best other class's score less the true class's."""
        part = self.rows.subset(self.wrong)
        if part.matrix and len(self.wrong):
            assert part.decided is not None
            return np.asarray(part.matrix.by_rows(self._margins_in, part.truth, part.decided))
        if part.scores is None:
            return np.zeros(len(self.wrong)) if part.confidence is None else part.confidence
        return np.where(part.binary.is_positive, -1, 1) * (part.scores - self._middle)

    @cached_property
    def _middle(self) -> float:
        """The score that favours neither side."""
        rows = self.rows
        if rows.scale != "rank":
            return 0.5 if rows.scale == "probability" else 0.0
        if rows.threshold is not None:
            return rows.threshold
        return 0.0 if rows.scores is None else float(np.median(rows.scores))

    def _margins_in(self, scores: Floats, truth: Labels, decided: Labels) -> Floats:
        if truth.ndim == 2:  # the label that is most surely wrong
            margins = np.where(truth, -1, 1) * (scores - self._middle)
            return np.asarray(np.where(truth != decided, margins, -np.inf).max(axis=1))
        is_true = np.arange(scores.shape[1]) == truth[:, None]
        return np.asarray(np.where(is_true, -np.inf, scores).max(axis=1) - scores[is_true])

    def _own(self, scores: Floats) -> Floats:
        return scores if self.sign > 0 else 0.0 - scores

    def columns(self, chosen: Ints) -> Columns:
        part = self.rows.subset(chosen)
        assert part.decided is not None
        columns: Columns = {"prediction": _names(part, part.decided)}
        if part.scores is not None:
            columns["score"] = self._own(part.scores).tolist()
        elif part.matrix and part.task == "multiclass" and len(chosen):
            said = np.where(part.decided < len(part.classes), part.decided, part.matrix.top_class)
            columns["score"] = self._own(part.matrix.of_class(said)).tolist()
            columns["score_of_truth"] = self._own(part.matrix.of_class(part.truth)).tolist()
        elif part.matrix:
            scores = self._own(part.matrix.lines(np.arange(len(part.classes)))).T
            columns["score"] = [
                "; ".join(f"{part.classes[at]}: {own[at]:.6g}" for at in np.flatnonzero(wrong))
                for own, wrong in zip(scores, part.truth != part.decided, strict=True)
            ]
        elif part.confidence is not None:
            columns["score"] = part.confidence.tolist()
        return columns


def _names(part: ModelRows, labels: Labels) -> list[Cell]:
    if labels.ndim == 2:
        return ["; ".join(part.classes[at] for at in np.flatnonzero(row)) for row in labels]
    names = (*part.classes, "(invalid)", "(abstained)")
    return [names[int(label)] for label in labels]


def worst_rows(
    models: Mapping[str, ModelRows], baseline: str | None, most: int, sign: int
) -> tuple[Ints, list[Kind], Columns]:
    """Returns the rows, why each is there, and what the models said. One may be the `baseline`."""
    judged = {
        name: _WrongRows(rows, sign) for name, rows in models.items() if rows.decided is not None
    }
    own = [item for name, item in judged.items() if name != baseline]
    first = next(iter(models.values()))
    votes, sureness = np.zeros(len(first.truth), dtype=np.int32), np.zeros(len(first.truth))
    for item in own:
        votes[item.wrong] += 1
        sureness[item.wrong] += item.sureness

    def worst_of(rows: Ints) -> Ints:
        return rows[np.lexsort((-sureness[rows].round(12), -votes[rows]))[:most]]

    errors = np.flatnonzero(votes)
    chosen: dict[Kind, Ints] = {"error": worst_of(errors)}
    if baseline in judged:
        chosen["broken"] = worst_of(errors[models[baseline].is_right[errors]])
    rows = np.concatenate(list(chosen.values()))
    columns: Columns = {"truth": _names(first, first.truth[rows])}
    if len(own) > 1:
        columns["models_wrong"] = votes[rows].tolist()
    for name, item in judged.items():
        whose = "baseline_{}" if name == baseline else "{}: {}" if len(own) > 1 else "{}"
        columns |= {whose.format(key, name): cells for key, cells in item.columns(rows).items()}
    return rows, [kind for kind, members in chosen.items() for _ in members], columns
