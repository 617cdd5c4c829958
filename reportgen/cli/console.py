"""The command's two streams, and the line that shows progress."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from reportgen.errors import InputError


def _discard(stream: TextIO) -> None:
    """Otherwise what is left in its buffer would fail again as Python ends."""
    with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), stream.fileno())


def show(content: str | bytes) -> None:
    """A reader that has left, as `head` does, changes neither the files nor the exit code."""
    try:
        if isinstance(content, str):
            print(content, flush=True)
        elif sys.stdout:
            sys.stdout.buffer.write(content)
            sys.stdout.buffer.flush()
    except OSError as error:
        _discard(sys.stdout)
        if not isinstance(error, BrokenPipeError):
            raise InputError(
                f"Cannot write to standard output: {error.strerror}. Send it elsewhere."
            ) from None


def remark(text: str) -> None:
    try:
        if sys.stderr:
            print(text, file=sys.stderr, flush=True)
    except OSError:
        _discard(sys.stderr)


def warn(*texts: str) -> None:
    for text in texts:
        remark(f"Warning: {text}")


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Takes the name of each step. A terminal shows it with the time so far."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda step: None
        return
    from rich.console import Console
    from rich.progress import Progress, TextColumn, TimeElapsedColumn

    columns = TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(
        *columns,
        console=Console(stderr=True),
        refresh_per_second=2,
        transient=True,
        redirect_stdout=False,
    ) as line:
        task = line.add_task("Starting", total=None)
        yield lambda step: line.update(task, description=step)
