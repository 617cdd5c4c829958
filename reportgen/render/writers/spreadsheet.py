"""CSV that is safe to open in a spreadsheet."""

import csv
import io
import re

from reportgen.errors import printable
from reportgen.results.mistakes import Cell, Mistakes

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def as_text(cell: object) -> object:
    """Returns the cell, made harmless if a spreadsheet would run it as a formula."""
    if not isinstance(cell, str) or not cell:
        return cell
    cell = printable(cell)
    return f"'{cell}" if cell.lstrip()[:1] in tuple("=+-@") or cell[:1] in ("\t", "\n") else cell


def mistakes_csv(mistakes: Mistakes) -> bytes:
    def written(cell: Cell) -> object:
        if not isinstance(cell, str):
            return f"{cell:.10g}"
        return cell if _NUMBER.fullmatch(cell) else as_text(re.sub(r"\r\n?", "\n", cell))

    stream = io.StringIO()
    # Every cell is quoted, or a spreadsheet that splits at ; would find new cells within one.
    writer = csv.writer(stream, lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writerow(map(written, mistakes.columns))
    writer.writerows(
        [written(row.get(key, "")) for key in mistakes.columns] for row in mistakes.rows
    )
    text = stream.getvalue()
    return text.encode("ascii" if text.isascii() else "utf-8-sig")  # Excel needs the mark
