"""
The command's second core. While the predictions are read, one process loads matplotlib and the
templates, and another WeasyPrint. They then make the page and the PDF side by side.

A helper only saves time. If it fails, the command does that work itself and reports any error.
"""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from reportgen import interpreter

if TYPE_CHECKING:
    from reportgen.render import Renderer

# A fork starts with the modules that are loaded already. Only on Linux is it safe.
_START = "fork" if sys.platform == "linux" else "spawn"
Work = Callable[..., Generator[Any, None, None]]


def _draw(
    receive: Callable[[], Any], document: str, templates: str | None
) -> Generator[Any, None, None]:
    from reportgen.render.writers import pages

    pages.warm_up(document, templates)
    evaluation, formats = receive()
    page = pages.HtmlPage(evaluation, templates)
    if "pdf" in formats:
        yield page.for_paper()
    if "html" in formats:
        yield page.for_screen().encode()


def _print(receive: Callable[[], Any]) -> Generator[Any, None, None]:
    from reportgen.render.writers import pdf

    pdf.warm_up()
    warnings: list[str] = []
    yield receive()(warn=warnings.append), warnings


def _serve(line: Any, other_end: Any, work: Work, arguments: tuple[Any, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command answers Ctrl-C, and ends this one
    other_end.close()  # or the command's death would go unseen
    interpreter.tune()
    with suppress(BaseException):
        for result in work(line.recv, *arguments):
            line.send(result)
    os._exit(0)


class _Helper:
    def __init__(self, work: Work, *arguments: Any) -> None:
        context: Any = multiprocessing.get_context(_START)
        self.line, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs, self.line, work, arguments))
        with theirs:
            self.process.start()

    def end(self) -> None:
        self.process.kill()
        self.process.join()
        self.line.close()


class Helpers:
    def __init__(self) -> None:
        self.drawer: _Helper | None = None
        self.printer: _Helper | None = None

    def make(self, renderer: "Renderer", formats: set[str]) -> dict[str, bytes]:
        """Returns as many of these formats as the helpers could make."""
        from reportgen.render.text.catalogue import messages

        made: dict[str, bytes] = {}
        formats = formats & ({"html", "pdf"} if self.printer else {"html"})
        with suppress(EOFError, OSError):
            if self.drawer and formats:
                self.drawer.line.send((renderer.evaluation, formats))
                # Both are kept, and this process would otherwise stand idle.
                renderer.make("json")
                messages("en")
                if self.printer and "pdf" in formats:
                    paper = self.drawer.line.recv()
                    with suppress(OSError):
                        self.printer.line.send(renderer.printer(paper))
                if "html" in formats:
                    made["html"] = self.drawer.line.recv()
                if self.printer and "pdf" in formats:
                    made["pdf"], warnings = self.printer.line.recv()
                    renderer.warnings += warnings
        return made


@contextmanager
def started(document: str, formats: set[str], templates: str | None) -> Iterator[Helpers]:
    """Yields helpers, if the process is reportgen's own. Call it before any thread is started."""
    helpers = Helpers()
    try:
        if interpreter.is_ours() and interpreter.cores() > 1 and formats & {"html", "pdf"}:
            with suppress(OSError):  # no room for another process
                helpers.drawer = _Helper(_draw, document, templates)
                helpers.printer = _Helper(_print) if "pdf" in formats else None
        yield helpers
    finally:
        for helper in filter(None, (helpers.printer, helpers.drawer)):
            helper.end()
