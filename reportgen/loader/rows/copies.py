"""Checks that the files agree on a column that is read from only the first of them."""

from collections.abc import Iterator

import numpy as np

from reportgen.errors import option
from reportgen.loader.rows.joined import AMOUNTS, DESCRIPTIONS, Joined
from reportgen.loader.table.column import InputColumn
from reportgen.predictions import Bools
from reportgen.results.data import Note, warning

_SAVED_DIGITS = 1e-3  # one tool may round what another writes in full


def check_copies(joined: Joined) -> Iterator[Note]:
    """Yields a warning for each column that differs, or raises if it is a weight or a cost."""
    files = joined.plan.files
    uses = (use for file in files.values() for use in file.uses)
    roles = {use.columns[0]: use.role for use in uses if use.role in (*AMOUNTS, *DESCRIPTIONS)}
    # Within a long table, each model and run has a copy of its own.
    parts = {(part.table, id(part.rows)): part for part in joined.parts}.values()
    for name, role in roles.items():
        copies = [
            (files[p.table].name, p.column(own)) for p in parts if (own := p.table.find(name))
        ]
        for other, copy in copies[1:]:
            used, first = copies[0]
            if not (differs := _differences(first, copy, role)).any():
                continue
            row, rows = int(differs.argmax()), int(differs.sum())
            if role in AMOUNTS:
                raise copy.error(
                    f"it is {copy.cell(row)} here but {first.cell(row)} in {first.source}, and "
                    f"{rows:,} of {len(first):,} rows differ. Models are compared only on rows "
                    f"that count alike. Give {option(role)} the same values in both files, or "
                    "keep the column in only one.",
                    row,
                )
            yield warning("copies-differ", column=name, rows=rows, used=used, other=other)
            break


def check_same_counts(joined: Joined, first: InputColumn) -> None:
    """Raises if the files' counts differ, since that loses which rows the models agree on."""
    for copy in (part.column(own) for part in joined.parts if (own := part.table.find(first.name))):
        if not np.array_equal(copy.numbers, first.numbers):
            raise copy.error(
                "these counts differ from the first file's, so the models' rows cannot be paired. "
                "Group by every model's prediction in one table. Or report each file by itself, "
                "and give the older report.json to the newer as its baseline."
            )


def _differences(first: InputColumn, copy: InputColumn, role: str) -> Bools:
    """Returns the rows where both have a value, and not the same. Weights may be on any scale."""
    if first.data.equals(copy.data):
        return np.zeros(len(first), dtype=bool)
    if role in AMOUNTS or first.kind == copy.kind == "fraction":
        ours, theirs = first.numbers, copy.numbers
        is_in_both = ~np.isnan(ours + theirs)
        if role == "weight" and (is_above_0 := ours * theirs > 0).any():
            theirs = theirs * np.median(ours[is_above_0] / theirs[is_above_0])
        return np.asarray(is_in_both & ~np.isclose(ours, theirs, rtol=_SAVED_DIGITS, atol=0))
    is_in_both = (first.codes >= 0) & (copy.codes >= 0)
    return np.asarray(is_in_both & (first.by_label() != copy.by_label()))
