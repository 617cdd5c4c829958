"""Where the table starts in a grid of text, and whether its first row holds names."""

import re
from collections import Counter
from collections.abc import Sequence

from reportgen.loader.conventions import role_of_name, role_of_words

Row = Sequence[str]
_NUMBER = re.compile(r"[+-]?(\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?\s?%?")
MOST_TITLE_ROWS = 50


def is_numeric(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()))


def filled_width(row: Row) -> int:
    """Returns the number of cells up to the last one that holds something."""
    return next((index for index in range(len(row), 0, -1) if row[index - 1].strip()), 0)


def usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(filled_width(row) for row in rows)
    return max(widths, key=lambda width: (widths[width], width))


def known_names(row: Row) -> int:
    """Returns how many cells are names with a role, such as y_true."""
    return sum(role_of_name(cell) is not None for cell in row if len(cell) < 40)


def find_start(rows: Sequence[Row], named: Sequence[str]) -> tuple[int, bool]:
    """Returns the table's first row among non-blank rows, and whether it is a header."""
    width = usual_width(rows[-max(3, len(rows) // 2) :])
    asked = {name.casefold() for name in named}

    def is_full(row: Row) -> bool:
        filled = sum(bool(cell.strip()) for cell in row)
        return filled >= min(2, width) and 2 * filled >= width - 1

    def familiarity(index: int) -> float:
        row = rows[index]
        names = [
            c.strip() for c in row if c.strip() and not _recurs_below(rows, index, row.index(c))
        ]
        hinted = sum(bool(role_of_words(name)) for name in names if " " not in name)
        merit = known_names(names) + sum(name.casefold() in asked for name in names) + hinted / 2
        # Below the first row, a word that comes again in its column marks a row of data.
        labels = {c.strip().casefold() for c in row if c.strip() not in names and not is_numeric(c)}
        return merit if index == candidates[0] else max(0, merit - 2 * len(labels - {"", "true"}))

    opening = range(min(len(rows), MOST_TITLE_ROWS))
    full = [i for i in opening if is_full(rows[i]) or (width == 2 and rows[i][0] == "")]
    candidates = full or [0]
    # A title may be as wide as the table, but no run of data rows comes before a header.
    early = [i for i in candidates if sum(_has_numbers(rows[j], width) for j in range(i)) < 4]
    best = max(early[:12], key=familiarity, default=candidates[0])
    if familiarity(best) >= 1 or (familiarity(best) and best == candidates[0]):
        return best, True
    headers = [i for i in candidates[:5] if _differs_from_data(rows, i)]
    if headers and headers[0] == candidates[0]:
        lasts = (i for i in headers if i + 1 not in headers or _has_numbers(rows[i + 1], 0))
        return next(lasts), True
    return candidates[0], False


def _has_numbers(row: Row, width: int) -> bool:
    return filled_width(row) >= width and any(is_numeric(cell) for cell in row)


def _column_below(rows: Sequence[Row], index: int, position: int) -> list[str]:
    below = (row for row in rows[index + 1 :] if row != rows[index] or len(set(row)) == 1)
    return [row[position].strip() for row in below if position < len(row) and row[position].strip()]


def _recurs_below(rows: Sequence[Row], index: int, position: int) -> bool:
    cell = rows[index][position].strip().casefold()
    below = {value.casefold() for value in _column_below(rows, index, position)}
    return cell in below or (cell == "true" and "false" in below)


def _are_chances(cells: Sequence[str]) -> bool:
    return len(cells) >= 20 and all(re.fullmatch(r"0\.\d+|1\.0+|[\d.]+e-\d+", c) for c in cells)


def _differs_from_data(rows: Sequence[Row], index: int) -> bool:
    row = [cell.strip() for cell in rows[index][: filled_width(rows[index])]][:50]
    columns = [_column_below(rows, index, position) for position in range(len(row))]
    counting = [cell for cell in row if cell] == [str(n) for n in range(sum(map(bool, row)))]
    unlike = (any("." in value for value in c) or not any(map(is_numeric, c)) for c in columns)
    if counting and all(columns) and (not row[0] or all(unlike)):
        return True  # pandas numbers the columns that have no names
    if all(cell.isdigit() and int(cell) > 1 for cell in row) and all(map(_are_chances, columns)):
        return True  # models that are named by a seed or a size
    for cell, below in zip(row, columns, strict=True):
        wordy = cell and not is_numeric(cell) and cell.casefold() not in ("na", "nan")
        if wordy and below and all(is_numeric(v) or v.casefold() in ("na", "nan") for v in below):
            return True
    if any(is_numeric(cell) or _recurs_below(rows, index, at) for at, cell in enumerate(row)):
        return False
    # Among words, a value that stands alone above values that all repeat is a name.
    least = 20 if len(row) == 1 else 2
    return any(len(c) >= least and min(Counter(c).values()) > (len(row) == 1) for c in columns)
