"""
A page as data. Presenters return these blocks, and one writer for each format draws them, so the
formats cannot drift apart. A block with nothing in it is false, and is not drawn.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from reportgen.render.figures.drawing import Drawing

LineStyle = Mapping[str, Any]  # a line's colour and dashes, as the figures take them


@dataclass(frozen=True)
class Span:
    """
    A piece of text in one `style`: "strong", "small" (a line under), "code", "tag TONE" or a CSS
    class.
    """

    text: str
    style: str = ""
    link: str | None = None
    key: LineStyle | None = None  # a sample of its line goes before it


Text: TypeAlias = "str | Span | Sequence[Text] | None"  # the parts are joined by spaces


def spans(text: Text) -> list[Span]:
    """Returns the parts of a text that are not empty."""
    if isinstance(text, str | Span):
        span = Span(text) if isinstance(text, str) else text
        return [span] if span.text else []
    return [span for part in text or () for span in spans(part)]


class Block:
    """Anything that stands on a page by itself."""


Blocks: TypeAlias = Iterable[Block | None]


@dataclass(frozen=True)
class Paragraph(Block):
    """
    Text whose `style` is "headline", "lead" (kept with the next), "note", "quiet" or "missing".
    """

    text: Text
    style: str = ""

    def __bool__(self) -> bool:
        return bool(spans(self.text))


@dataclass(frozen=True)
class Bullets(Block):
    items: Sequence[Text]
    style: str = ""

    def __bool__(self) -> bool:
        return bool(self.items)


@dataclass(frozen=True)
class Prose(Block):
    """The user's own Markdown, and the data: address of each picture that it may show."""

    source: str
    pictures: Mapping[str, str]

    def __bool__(self) -> bool:
        return bool(self.source)


@dataclass(frozen=True)
class Column:
    """A column's heading. Its cells share its `style`: "text" stands left, and figures right."""

    text: Text
    style: str = ""
    first_sort: str | None = None  # "ascending" or "descending", where a reader can sort by it


@dataclass(frozen=True)
class Cell:
    text: Text
    style: str = ""
    columns: int = 1
    hint: str | None = None  # shown under the pointer
    shade: str | None = None  # a CSS colour
    sort: float | str | None = None


@dataclass(frozen=True)
class Row:
    cells: "Sequence[Cell | Text]"
    style: str = ""


@dataclass(frozen=True)
class Table(Block):
    """Rows of cells. The column at `names` heads each row, and stays in sight when it scrolls."""

    columns: Sequence[Column]
    rows: Sequence[Row]
    style: str = "dense"
    names: int = 0

    def __bool__(self) -> bool:
        return bool(self.rows)

    @property
    def has_headings(self) -> bool:
        return any(spans(column.text) for column in self.columns)

    def placed(self, row: Row) -> Iterator[tuple[int, Cell]]:
        """Yields each cell of a row with the position of its column. A short row is filled up."""
        at = 0
        for item in row.cells:
            cell = item if isinstance(item, Cell) else Cell(item)
            yield at, cell
            at += cell.columns
        yield from ((rest, Cell("")) for rest in range(at, len(self.columns)))


class Bar(NamedTuple):
    label: str
    share: float
    text: str
    colour: str | None  # grey without one


@dataclass(frozen=True)
class Bars(Block):
    """A picture of figures that the text beside it gives too."""

    bars: Sequence[Bar]


@dataclass(frozen=True)
class Figure(Block):
    drawing: Drawing
    caption: str
    legend: Sequence[Span] = ()
    title: str | None = None  # in place of the drawing's own
    narrow: Drawing | None = None  # for a phone
    instead: Block | None = None  # for a format that has no pictures

    @property
    def is_wide(self) -> bool:
        return self.drawing.size[0] > 5  # inches


@dataclass(frozen=True)
class Widget(Block):
    """A control that works by script, and so only on a screen. It is `partials/NAME.html`."""

    name: str
    values: Mapping[str, Any]


class FormField(NamedTuple):
    name: str
    label: str
    choices: Sequence[str] = ()


@dataclass(frozen=True)
class Form(Block):
    """Lines for a reader to fill in, on a screen or by hand."""

    fields: Sequence[FormField]


class Link(NamedTuple):
    id: str
    text: str


@dataclass(frozen=True)
class Contents(Block):
    title: str
    links: Sequence[Link]


class _Holder(Block):
    def __init__(self, blocks: Blocks) -> None:
        self.blocks: list[Block] = [block for block in blocks if block]

    def __bool__(self) -> bool:
        return bool(self.blocks)


class Group(_Holder):
    """Blocks in a box. `style` is "card TONE" (a callout), "pair" (side by side) or a CSS class."""

    def __init__(self, style: str, blocks: Blocks) -> None:
        super().__init__(blocks)
        self.style = style

    @property
    def shared_legend(self) -> Sequence[Span]:
        """The legend of a pair of figures, if it is the same for both."""
        legends = [item.legend if isinstance(item, Figure) else () for item in self.blocks]
        return legends[0] if self.style == "pair" and legends[1:] == legends[:1] else ()


class Section(_Holder):
    """Blocks under a heading, whose level follows from its depth. An `id` lets links reach it."""

    def __init__(self, title: str, blocks: Blocks, id: str | None = None) -> None:
        super().__init__(blocks)
        self.title, self.id = title, id


class OnScreen(_Holder):
    """Blocks that only the HTML has: folded under the title, or open if there is none."""

    def __init__(self, title: str | None, blocks: Blocks) -> None:
        super().__init__(blocks)
        self.title = title


def walk(blocks: Blocks, on_screen: bool = True) -> Iterator[Block]:
    """Yields every block and all that it holds, in the order of the page."""
    for block in blocks:
        if block and (on_screen or not isinstance(block, OnScreen)):
            yield block
            yield from walk(block.blocks, on_screen) if isinstance(block, _Holder) else ()


def texts(blocks: Blocks) -> Iterator[str]:
    """Yields all the text that paper shows of them, but for what is drawn within a figure."""
    for block in walk(blocks, on_screen=False):
        found: Text = None
        match block:
            case Paragraph():
                found = block.text
            case Section():
                found = block.title
            case Bullets():
                found = block.items
            case Figure():
                found = block.caption
            case Bars():
                found = [(bar.label, bar.text) for bar in block.bars]
            case Table():
                cells = (cell.text for row in block.rows for _, cell in block.placed(row))
                found = [*(column.text for column in block.columns), *cells]
        yield from (span.text for span in spans(found))


class Part(_Holder):
    """What one of the documented template blocks holds. `values` are the names that it receives."""

    def __init__(
        self,
        name: str,
        blocks: Blocks,
        id: str | None = None,
        on_screen: bool = False,
        **values: Any,
    ) -> None:
        super().__init__(blocks)
        self.name, self.id, self.on_screen, self.values = name, id, on_screen, values


class Outline(NamedTuple):
    title: str
    subtitle: str
    parts: Sequence[Part]

    def has_widget(self, name: str) -> bool:
        blocks = walk(block for part in self.parts for block in part.blocks)
        return any(isinstance(block, Widget) and block.name == name for block in blocks)
