"""Predictions that are no class: invalid answers, and rows that are handed to a person."""

from typing import Literal

from reportgen.results.estimates import Estimate, Record

Undecided = Literal["invalid", "abstained"]


class UndecidedColumn(Record):
    """One more column of a confusion matrix, with an entry for each true class."""

    kind: Undecided
    counts: tuple[int, ...]
    rates: tuple[float | None, ...]

    def gaps(self) -> list[str]:
        return self._uneven("counts", "rates")


class ConfidenceCut(Record):
    """Decide only the rows that the model is this sure of. The shares are cross-fitted."""

    accuracy: float  # the aim
    confidence: float | None  # none where no cut reaches it
    confidence_text: str | None
    decided_rate: Estimate
    decided_accuracy: Estimate


class Handover(Record):
    """Accuracy on the surest rows, against their share of all rows."""

    decided: tuple[float, ...]
    accuracy: tuple[float, ...]
    cuts: tuple[ConfidenceCut, ...]

    def gaps(self) -> list[str]:
        return self._uneven("decided", "accuracy")
