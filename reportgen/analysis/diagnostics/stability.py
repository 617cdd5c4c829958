"""How far a model's scores have shifted, from one period or data set to another."""

import numpy as np
from scipy import special

from reportgen.analysis.inference.design import Design, sum_by
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.predictions import Floats
from reportgen.ranked import SortedValues
from reportgen.results.parts import ScoreShift

_BINS = 10


def top_scores(model_rows: ModelRows) -> Floats | None:
    """Returns each row's score, or with many classes its largest."""
    matrix = model_rows.matrix
    return matrix.by_rows(lambda chunk: chunk.max(axis=1)) if matrix else model_rows.scores


class ScoreReference:
    """The tenths of some scores, against which the population stability index is measured."""

    def __init__(self, scores: Floats, design: Design) -> None:
        cuts = SortedValues.of(scores, design.counts).quantiles(np.arange(1, _BINS) / _BINS)
        self._edges = np.unique(cuts)
        self._shares, self._rows = self._binned(scores, design)

    def _binned(self, scores: Floats, design: Design) -> tuple[Floats, float]:
        """Returns each bin's share and the effective rows. An empty bin counts as half a row."""
        weights = design.row_weights(len(scores))
        sums = sum_by(np.searchsorted(self._edges, scores), weights, len(self._edges) + 1)
        shares = np.where(sums, sums / sums.sum(), 0.5 / design.rows(len(scores)))
        return shares, design.effective_units(np.ones(len(scores)))

    def shift_of(self, scores: Floats, design: Design) -> dict[str, float]:
        """
        Returns `psi`, the sum of (p - q) ln(p / q) over the bins, and `psi_by_luck`. With no
        shift it is chi-square times 1/n + 1/m (Yurdakul and Naranjo 2020).
        """
        shares, rows = self._binned(scores, design)
        luck = special.chdtri(len(self._edges), 0.05) * (1 / rows + 1 / self._rows)
        psi = (shares - self._shares) @ np.log(shares / self._shares)
        return {"psi": float(psi), "psi_by_luck": float(luck)}


def score_shifts(datasets: dict[str | None, ModelRows]) -> dict[str | None, ScoreShift]:
    """Returns one model's mean score on each data set, and the shift from the first of them."""
    shifts, first = dict[str | None, ScoreShift](), None
    for name, model_rows in datasets.items():
        if (scores := top_scores(model_rows)) is None:
            continue
        design = model_rows.design
        mean = float(np.average(scores, weights=design.mass))
        shift: dict[str, float] = first.shift_of(scores, design) if first else {}
        shifts[name] = ScoreShift(mean_score=mean, against=next(iter(shifts), None), **shift)
        first = first or ScoreReference(scores, design)
    return shifts
