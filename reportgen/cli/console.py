"""The command's two streams, and the line that shows progress."""

import os
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from reportgen.errors import InputError

_QUIET_SECONDS, _TICK_SECONDS = 3.0, 0.5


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


def remark(text: str, end: str = "\n") -> None:
    try:
        if sys.stderr:
            print(text, end=end, file=sys.stderr, flush=True)
    except OSError:
        _discard(sys.stderr)


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Takes the name of each step. On a terminal, a long run shows it with the time so far."""
    steps, started, finished = ["Starting"], time.monotonic(), threading.Event()

    def tick() -> None:
        wait, width = _QUIET_SECONDS, 0
        while not finished.wait(wait):
            line = f"{time.monotonic() - started:.0f} s  {steps[-1]}"
            line = line[: shutil.get_terminal_size().columns - 1]
            wait, width = _TICK_SECONDS, max(width, len(line))
            remark("\r" + line.ljust(width), end="")
        if width:
            remark("\r" + " " * width + "\r", end="")

    ticker = threading.Thread(target=tick, daemon=True)
    if shown := bool(sys.stderr and sys.stderr.isatty()):
        ticker.start()
    try:
        yield steps.append
    finally:
        finished.set()
        if shown:
            ticker.join()
