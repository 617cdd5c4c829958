"""The command's two streams, and the line that shows progress."""

import errno
import io
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from reportgen.errors import InputError, printable

# Windows reports a closed pipe as an invalid argument.
_READER_LEFT = (errno.EPIPE, errno.EINVAL) if sys.platform == "win32" else (errno.EPIPE,)


def prepare_streams() -> None:
    """Makes a pipe UTF-8, where Windows would give it a code page that may have no Hangul."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            is_chosen = stream.isatty() or os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding=None if is_chosen else "utf-8", errors="backslashreplace")


def as_a_line(text: str) -> str:
    """Returns the text on one line, so that a file's name cannot pass for further output."""
    return printable(re.sub("[\n\t]", " ", text))


def _discard(stream: TextIO) -> None:
    """Sends the stream nowhere, or what is left in its buffer would fail again as Python ends."""
    with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), stream.fileno())


def show(content: str | bytes) -> None:
    """Prints to standard output. A reader that has left, as `head` does, is no failure."""
    try:
        if isinstance(content, str):
            print(printable(content), flush=True)
        elif sys.stdout:
            sys.stdout.buffer.write(content)
            sys.stdout.buffer.flush()
    except OSError as error:
        _discard(sys.stdout)
        if error.errno not in _READER_LEFT:
            raise InputError(
                f"Cannot write to standard output: {error.strerror}. Send it elsewhere."
            ) from None


def remark(text: str) -> None:
    try:
        if sys.stderr:
            print(printable(text), file=sys.stderr, flush=True)
    except OSError:
        _discard(sys.stderr)


def warn(*texts: str) -> None:
    for text in texts:
        remark(f"Warning: {as_a_line(text)}")


def complain(text: str) -> None:
    remark(f"Error: {as_a_line(text)}")


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Yields a function that takes each step's name, which a terminal shows with the time."""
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
        yield lambda step: line.update(task, description=as_a_line(step))
