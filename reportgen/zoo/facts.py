"""Facts about each model, such as its latency, and the cheapest that is tied with the best."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Literal

from reportgen.errors import InputError, listed, option, quoted, suggestion
from reportgen.inputs.declaration import InMemory
from reportgen.inputs.settings import Settings
from reportgen.results.leaderboard import Cheapest, Fact, Leaderboard, OverallStanding, Standing

if TYPE_CHECKING:
    from reportgen.loader.table.column import InputColumn

_BLANK = {"", "-", "?", "na", "n/a", "nan", "none", "null"}
_INDEX_COLUMNS = ("column 1", "index")  # which pandas and R write before the first
_DIRECTION_MARK = re.compile(r"(?i)\s*(?:\((higher|lower)(?: is better)?\)|([↑↓]))\s*$")
# Words of a column's name. The first that fits is taken, so that cost_per_second is a cost.
_BETTER: tuple[tuple[Literal["higher", "lower"], str], ...] = (
    ("lower", r"\b(latency|cost|price|usd|eur|krw|dollars?|time)\b|지연|비용|가격|시간"),
    ("higher", r"\b(throughput|speedup|[fqrt]ps|per (s|sec|second|min|minute))\b|처리량"),
    (
        "lower",
        r"\b(size|memory|v?ram|disk|params|parameters|[kmgt]?(flops?|macs)|energy|power|watts|co2"
        r"|runtime|duration|ms|secs?|seconds|minutes|hours|bytes|[kmg]i?b)\b|크기|용량|메모리|파라미터",
    ),
)
_SIZES_THAT_COST_NOTHING = (
    r"\b(batch|context|window|vocab|vocabulary|sample|data|dataset|train|input|image) size\b"
)


def read(
    source: str | InMemory | None, models: Sequence[str], warn: Callable[[str], None]
) -> tuple[Fact, ...]:
    if source is None:
        return ()
    from reportgen.loader.formats import open_table

    data = source.value if isinstance(source, InMemory) else source
    table = open_table(data, "facts", Settings(id="model"))  # the name that marks its header
    key = table.find("모델") or table.require("model", "facts")
    names = _model_names(table[key], models)
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError(
            f"{table.name} has several rows for {listed(repeated)}. Keep one for each."
        )
    unknown = [name for name in names if name and name not in models]
    if not set(names) & set(models):
        raise InputError(
            f"{table.name} names none of the zoo's models, which are {listed(models)}. "
            f"Check {option('facts')}."
        )
    if unknown:
        hint = suggestion(unknown[0], set(models) - set(names))
        warn(f"{table.name} names {listed(unknown)}, which the zoo does not hold.{hint}")
    if absent := [name for name in models if name not in names]:
        warn(f"{table.name} has no row for {listed(absent)}.")
    rows = {name: row for row, name in enumerate(names) if name in models}
    columns = [table[name] for name in table.names if name not in (key, *_INDEX_COLUMNS)]
    facts = tuple(fact for column in columns if (fact := _fact(column, rows, warn)).values)
    if not facts:
        raise InputError(f"{table.name} holds no facts. Add a column such as latency_ms.")
    if repeated := [name for name, count in Counter(f.name for f in facts).items() if count > 1]:
        raise InputError(f"{table.name} has several columns for {listed(repeated)}. Keep one.")
    return facts


def _cells(column: "InputColumn") -> list[str]:
    texts = [*column.texts.to_pylist(), ""]
    return [unicodedata.normalize("NFC", texts[code]) for code in column.codes]


def _model_names(column: "InputColumn", models: Sequence[str]) -> list[str]:
    """Returns the model that each row names, though a reader may have turned 007 into 7."""
    from reportgen.loader.table.spelling import is_numeric, label_key

    numbered = {label_key(name): name for name in models if is_numeric(label_key(name))}
    return [c if c in models else numbered.get(label_key(c), c) for c in _cells(column)]


def _number(text: str, decimal_comma: bool) -> float | None:
    if decimal_comma:
        text = text.replace(",", ".")
    elif re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?", text):
        text = text.replace(",", "")
    is_number = re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", text)
    return float(text) if is_number and math.isfinite(float(text)) else None


def _better(name: str) -> Literal["higher", "lower"] | None:
    """
    Returns which way a fact is better, if its column's name tells.

    >>> [_better(name) for name in ("p99LatencyMs", "tokens/s", "year", "batch_size", "stars ↑")]
    ['lower', 'higher', None, None, 'higher']
    """
    if mark := _DIRECTION_MARK.search(name):
        return "higher" if (mark[1] or mark[2]).lower() in ("higher", "↑") else "lower"
    spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z][a-z])", " ", name).replace("/", " per ")
    words = re.sub(_SIZES_THAT_COST_NOTHING, "", re.sub(r"[\W_]+", " ", spaced).lower())
    return next((better for better, known in _BETTER if re.search(known, words)), None)


def _fact(column: "InputColumn", rows: dict[str, int], warn: Callable[[str], None]) -> Fact:
    cells, name = _cells(column), _DIRECTION_MARK.sub("", column.name) or column.name
    texts = {model: cells[row] for model, row in rows.items() if cells[row].lower() not in _BLANK}
    parsed = {model: _number(text, column.decimal_comma) for model, text in texts.items()}
    numbers: dict[str, float | str] = {m: value for m, value in parsed.items() if value is not None}
    better = _better(column.name)
    if len(numbers) < len(texts):
        if better:
            odd = next(text for model, text in texts.items() if model not in numbers)
            warn(
                f"The fact {quoted(name)} is shown as text, since {quoted(odd)} is not a number. "
                "To have it plotted, give plain numbers, with the unit in the column's name."
            )
        return Fact(name=name, better=None, values=dict(texts))
    if numbers and not better:
        warn(
            f"It is not known whether less {quoted(name)} is better, so no model is chosen by it. "
            "To say, end the column's name with (lower is better) or (higher is better)."
        )
    return Fact(name=name, better=better, values=numbers)


def _cheapest(
    board: Leaderboard, models: Sequence[Standing | OverallStanding], key: str
) -> Iterator[Cheapest]:
    """Yields for each fact the tied model that does best on it; of equals, the higher ranked."""
    from reportgen.analysis.judgement.ranking import is_a_close_tie

    if not (tied := [model for model in models if model.tied_with_best]):
        return
    best = tied[0].metrics[key] if isinstance(tied[0], Standing) else tied[0].mean
    assert best
    better, tied = board.metric_info[key].better, [m for m in tied if m.meets_rules is not False]
    close = {
        m.name
        for m in tied
        if m.rank == 1 or (m.behind_best and is_a_close_tie(m.behind_best, best, better))
    }
    for fact in filter(lambda fact: fact.better, board.facts):
        known = (model.name for model in tied if model.name in fact.values)
        in_order = sorted(known, key=fact.values.__getitem__, reverse=fact.better == "higher")
        choice, safer = next(iter(in_order), None), next((n for n in in_order if n in close), None)
        yield Cheapest(
            fact=fact.name,
            model=choice,
            unknown=tuple(model.name for model in tied if model.name not in fact.values),
            safer=None if safer == choice else safer,
        )


def with_facts(board: Leaderboard, facts: tuple[Fact, ...]) -> Leaderboard:
    """Returns the board with the facts and the cheapest models: overall, or else in each group."""
    board = board.model_copy(update={"facts": facts})
    if basis := board.overall_basis:
        chosen = tuple(_cheapest(board, board.overall, basis.rank_by))
        basis = basis.model_copy(update={"cheapest": chosen})
        return board.model_copy(update={"overall_basis": basis})
    groups = []
    for index, group in enumerate(board.groups):
        chosen = tuple(
            _cheapest(board, [m for m in board.models if m.group == index], group.rank_by)
        )
        groups.append(group.model_copy(update={"cheapest": chosen}))
    return board.model_copy(update={"groups": tuple(groups)})
