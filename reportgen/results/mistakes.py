"""The rows of `mistakes.csv`. They are kept apart from an Evaluation, which is passed around."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

Kind = Literal["error", "broken"]
Cell = str | float


@dataclass(frozen=True)
class Mistakes:
    columns: Sequence[str]
    rows: Sequence[Mapping[str, Cell]]
