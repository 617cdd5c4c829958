"""A figure that is yet to be drawn, so that a page draws only those that its reader will see."""

import re
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from markupsafe import Markup

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PLACE = f"figure-{secrets.token_hex(8)}"  # which no user's text can hold
_PUT_OFF: ContextVar["list[Drawing] | None"] = ContextVar("put_off", default=None)


@dataclass(frozen=True)
class Drawing:
    """A way to paint a figure, which becomes SVG when a template prints it."""

    paint: "Callable[[Figure], None]"
    name: str  # unique within the page, it keeps the figures' ids apart
    about: str
    size: tuple[float, float]  # inches
    kind: str

    @cached_property
    def svg(self) -> Markup:
        from reportgen.render.figures import canvas

        return canvas.draw(self.paint, self.name, self.about, self.size, self.kind)

    def __str__(self) -> str:
        return self.svg

    def __html__(self) -> str:
        if (waiting := _PUT_OFF.get()) is None:
            return self.svg
        waiting.append(self)
        return f"<!--{_PLACE} {len(waiting) - 1}-->"


@contextmanager
def put_off() -> Iterator[list[Drawing]]:
    """Yields the list of figures that templates print meanwhile. Each leaves only a mark."""
    token = _PUT_OFF.set(waiting := list[Drawing]())
    try:
        yield waiting
    finally:
        _PUT_OFF.reset(token)


def drawn_into(page: str, waiting: list[Drawing]) -> str:
    """Returns the page with each mark that `put_off` left replaced by its figure."""
    return re.sub(rf"<!--{_PLACE} (\d+)-->", lambda mark: str(waiting[int(mark[1])].svg), page)
