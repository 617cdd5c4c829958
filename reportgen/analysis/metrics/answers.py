"""How many answers are no class, and how many of the decided rows are right."""

from dataclasses import dataclass

import numpy as np

from reportgen.analysis.inference.influence import Cells
from reportgen.analysis.inference.intervals import Measured, Proportion, undefined
from reportgen.analysis.metrics.declaration import Binary, Metric, WholeRows
from reportgen.analysis.metrics.formulas import NO_DECISIONS
from reportgen.analysis.rows.model_rows import ModelRows
from reportgen.analysis.rows.one_vs_rest import OneVsRest
from reportgen.predictions import ABSTAINED, INVALID, Bools
from reportgen.results.estimates import Metrics

# In the order of `answer_cells`
_WRONG, _RIGHT, _INVALID, _ABSTAINED = 0, 1, 2 + INVALID, 2 + ABSTAINED
_DECIDED, _ALL = (_WRONG, _RIGHT, _INVALID), (_WRONG, _RIGHT, _INVALID, _ABSTAINED)


@dataclass(frozen=True)
class _AnswerShare:
    part: tuple[int, ...]
    whole: tuple[int, ...]

    def of(self, cells: Cells) -> Measured:
        part, whole = (np.eye(len(_ALL))[[*own]].sum(axis=0) for own in (self.part, self.whole))
        share = Proportion(cells, part, whole)
        if not share.total:
            return undefined("none-decided")
        return Measured(share.estimate, share.influence)

    def of_binary(self, binary: OneVsRest) -> Measured:
        if binary.flagged is None:
            return undefined(NO_DECISIONS)
        return self.of(binary.answers)

    def of_rows(self, model_rows: ModelRows) -> Measured:
        if model_rows.decided is None:
            return undefined(NO_DECISIONS)
        return self.of(model_rows.answers)


_SHARES = {
    "invalid_rate": _AnswerShare((_INVALID,), _ALL),
    "decided_rate": _AnswerShare(_DECIDED, _ALL),
    "decided_accuracy": _AnswerShare((_RIGHT,), _DECIDED),
}
METRICS = tuple(
    Metric(
        key=key,
        source="A share of rows"
        if key == "invalid_rate"
        else "Chow 1970; El-Yaniv and Wiener 2010",
        binary=Binary(share.of_binary, None),
        multiclass=WholeRows(share.of_rows),
        better="lower" if key == "invalid_rate" else "higher",
        percent=True,
        in_table=False,
    )
    for key, share in _SHARES.items()
)


def of_class(model_rows: ModelRows, members: Bools) -> Metrics:
    """Returns these metrics within one class's rows, if the model leaves any undecided."""
    if model_rows.undecided is None:
        return {}
    design = model_rows.design.subset(members)
    cells = Cells.from_codes(model_rows.answers.of_row[members], len(_ALL), design)
    return {key: share.of(cells).estimate for key, share in _SHARES.items()}
