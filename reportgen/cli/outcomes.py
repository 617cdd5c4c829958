"""Says what a command did, and sets its exit code."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from reportgen import render
from reportgen.cli.console import as_a_line, complain, remark, show, warn
from reportgen.errors import GATE_FAILED, PARTLY_DONE, InputError, readable
from reportgen.publish.documents import Published
from reportgen.render.writers.zoo import index as zoo_index
from reportgen.results.evaluation import Evaluation
from reportgen.results.leaderboard import Leaderboard


def tell_documents(
    result: Evaluation | Leaderboard, published: Published, searchable: Sequence[str] = ()
) -> None:
    if published.printed is not None:
        show(published.printed)
    elif isinstance(result, Leaderboard):
        _summarise(zoo_index.summary(result), published.files)
    else:
        _summarise(render.summary(result), published.files, render.hint(result, searchable))
    doubts = render.reading_warnings(result) if isinstance(result, Evaluation) else []
    warn(*doubts, *published.warnings)
    if published.mlflow_run:
        remark(f"Logged to the MLflow run {published.mlflow_run}.")
    _end([failure.message for failure in published.failures])


def tell_zoo(
    board: Leaderboard, redone: int, files: Iterable[Path], problems: Sequence[str]
) -> None:
    reported, failed = board.model_count, len(board.failures)
    counts = f"Models: {reported:,} reported, {redone:,} run, {failed:,} failed."
    _summarise(f"{zoo_index.summary(board)}\n{counts}", files)
    _end([*(f"{item.name}: {item.message}" for item in board.failures), *problems])


def tell_gate(evaluation: Evaluation, published: Published) -> None:
    warn(*render.reading_warnings(evaluation), *published.warnings)
    if published.printed is None:
        show(render.gate_text(evaluation))
    else:
        remark(render.gate_text(evaluation))
        show(published.printed)
    if not all(result.passed for result in evaluation.gate):
        sys.exit(GATE_FAILED)


def _summarise(summary: str, written: Iterable[Path], hint: str = "") -> None:
    paths = "\n".join(as_a_line(readable(str(path))) for path in written)
    try:
        show("\n\n".join(filter(None, [summary, paths, hint])))
    except InputError as error:  # the files are written, so the run has not failed
        warn(str(error))


def _end(failures: Sequence[str]) -> None:
    for failure in failures:
        complain(failure)
    if failures:
        sys.exit(PARTLY_DONE)
