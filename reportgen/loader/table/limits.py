"""Limits set above real use, so that a wrong or hostile file is refused before memory grows."""

from reportgen.errors import InputError

CLASSES = 5_000
SPELLINGS_OF_A_LABEL = 4  # as in 1, 1.0, True and TRUE
SPELLINGS = SPELLINGS_OF_A_LABEL * CLASSES
COLUMNS = 20_000
SLICES = 200  # for each slice option
# With weights, groups or counts, each class of each slice takes some milliseconds.
CLASSES_TIMES_SLICES = 100_000
SEARCHED_COLUMNS = 2_000
MODELS_IN_A_TABLE = 500
DATASETS = 100
NAMED = 20  # columns or values in one message
LINE_CHARACTERS = 8 * 2**20
JSON_DEPTH = 32
JSON_DOCUMENT_BYTES = 2**30
VALUES = 1_000_000_000  # read from one Parquet, Arrow or NumPy file
WORKBOOK_CELLS = 50_000_000
EXACT_INTEGER = 2**53  # a float64 has 53 bits, so beyond this it skips integers
_ALWAYS_ALLOWED_BYTES, _EXPANSION, _MOST_BYTES = 256 * 2**20, 200, 16 * 2**30


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    allowed = min(_MOST_BYTES, max(_ALWAYS_ALLOWED_BYTES, _EXPANSION * packed))
    if unpacked > allowed:
        raise InputError(
            f"{name} expands to more than {allowed // 2**20:,} MiB, the limit for a compressed "
            "file of its size. If that is expected, unpack it first."
        )


def check_count(name: str, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(
            f"{name} has {count:,} {what}, and the limit is {limit:,}. "
            "Save only the truth, the predictions and the scores, with one row for each example."
        )
