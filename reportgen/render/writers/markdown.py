"""Draws blocks as Markdown. What only a screen can show, or only a picture, is left out."""

import base64
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from markupsafe import escape

from reportgen.errors import printable
from reportgen.render.blocks import (
    Block,
    Bullets,
    Column,
    Contents,
    Figure,
    Form,
    Group,
    Outline,
    Paragraph,
    Prose,
    Row,
    Section,
    Span,
    Table,
    Text,
    spans,
)
from reportgen.render.writers.prose import Markdown, for_markdown, prose_markdown, with_addresses

KeepFile = Callable[[str, bytes], str]  # keeps a picture under a file name, and gives its path
_PIXELS_A_POINT = 1.6  # two half-width figures then fit side by side in a README
_LEGEND_LINE = 11  # points


class MarkdownWriter:
    def __init__(self, shorten: Callable[[str], str], link: KeepFile | None) -> None:
        """Without a `link` there are no figures."""
        self._shorten, self._link, self._figures = shorten, link, list[str]()

    def document(self, outline: Outline, depth: int) -> Markdown:
        """
        Returns the page, with its title at heading level `depth`. Below 1, the subtitle ends it.
        """
        blocks = [block for part in outline.parts if not part.on_screen for block in part.blocks]
        blocks.insert(0 if depth == 1 else len(blocks), Paragraph(outline.subtitle))
        whole = Section(outline.title, blocks)
        return Markdown("\n\n".join(self._drawn([whole], depth)))

    def _drawn(self, blocks: Sequence[Block], depth: int) -> Iterator[str]:
        for block in blocks:
            match block:
                case Section() if inside := list(self._drawn(block.blocks, depth + 1)):
                    yield from (f"{'#' * min(depth, 6)} {self._text(block.title)}", *inside)
                case Group(blocks=[Paragraph(style="headline") as headline, _, *_]):
                    first, *rest = self._drawn(block.blocks[1:], depth)
                    yield from (
                        f"**{self._text(headline.text).removesuffix('.')}.** {first}",
                        *rest,
                    )
                case Group():
                    yield from self._drawn(block.blocks, depth)
                case Paragraph():
                    yield self._text(block.text)
                case Bullets():
                    yield "\n".join(f"- {self._text(item)}" for item in block.items)
                case Prose():
                    yield prose_markdown(
                        with_addresses(block.source, partial(self._picture, block))
                    )
                case Contents() if self._link:
                    yield " · ".join(f"[{self._text(t)}](#{_anchor(t)})" for _, t in block.links)
                case Form():
                    rows = [Row([field.label, " / ".join(field.choices)]) for field in block.fields]
                    yield "\n".join(self._table(Table([Column("", "text")] * 2, rows)))
                case Table():
                    yield "\n".join(self._table(block))
                case Figure() if self._link:
                    yield from (self._image(block, self._link), self._text(block.caption))
                case Figure(instead=Block() as stand_in):
                    yield from self._drawn([stand_in], depth)

    def _text(self, text: Text, in_a_cell: bool = False) -> str:
        def drawn(at: int, span: Span) -> str:
            plain = for_markdown(self._shorten(span.text))
            is_a_tag = span.style.startswith("tag")
            if span.style == "small" or (is_a_tag and in_a_cell and at):
                return f"({plain})"
            if is_a_tag and not in_a_cell:
                return f"**{plain}.**"
            return {"strong": f"**{plain}**", "next": f"*{plain}*"}.get(span.style, plain)

        return " ".join(itertools.starmap(drawn, enumerate(spans(text))))

    def _table(self, table: Table) -> Iterator[str]:
        def line(cells: Sequence[str]) -> str:
            return "|" + "".join(f" {cell} |" if cell else " |" for cell in cells)

        yield line([self._text(column.text) for column in table.columns])
        yield "|" + "".join("---|" if "text" in item.style else "--:|" for item in table.columns)
        for row in table.rows:
            placed = {at: self._text(cell.text, True) for at, cell in table.placed(row)}
            yield line([placed.get(at, "") for at in range(len(table.columns))])

    def _picture(self, prose: Prose, address: str) -> str | None:
        """Returns the path of a copy of the user's picture, if it has one at that address."""
        if not (self._link and address in prose.pictures):
            return None
        kind, _, content = prose.pictures[address].removeprefix("data:image/").partition(";base64,")
        name = f"picture-{list(prose.pictures).index(address) + 1}.{kind.removesuffix('+xml')}"
        return self._link(name, base64.b64decode(content))

    def _image(self, figure: Figure, link: KeepFile) -> str:
        kind = figure.drawing.kind
        self._figures.append(kind)
        name = kind if (count := self._figures.count(kind)) == 1 else f"{kind}-{count}"
        svg = _standing_alone(str(figure.drawing), figure.legend, self._shorten)
        path = link(f"{name}.svg", svg.encode())
        return f"![{self._text(figure.title or figure.drawing.about)}]({path})"


def _anchor(heading: str) -> str:
    """Returns the id that GitHub and Hugging Face give to a heading."""
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def _standing_alone(svg: str, legend: Sequence[Span], shorten: Callable[[str], str]) -> str:
    """Returns the SVG as a file: with a size, a white ground for dark themes, and its legend."""

    def opening(found: re.Match[str]) -> str:
        width, height = float(found[1]), float(found[2])
        entries = "".join(
            _entry(item, escape(printable(shorten(item.text))), height + _LEGEND_LINE * (at + 0.6))
            for at, item in enumerate(legend)
        )
        box = f'viewBox="0 0 {found[1]} {height + _LEGEND_LINE * len(legend):g}"'
        ground = '<rect width="100%" height="100%" fill="#fff"/>'
        return f'width="{round(width * _PIXELS_A_POINT)}" {box}{found[3]}{ground}{entries}'

    return re.sub(r'viewBox="0 0 ([\d.]+) ([\d.]+)"([^>]*>)', opening, svg, count=1)


def _entry(item: Span, name: str, y: float) -> str:
    assert item.key
    dashes = " ".join(f"{1.5 * dash:g}" for dash in item.key.get("dashes", ())) or "none"
    line = f'stroke="{item.key["color"]}" stroke-width="1.5" stroke-dasharray="{dashes}"'
    return f'<path d="M8 {y:g}h22" {line}/><text x="34" y="{y + 3:g}" font-size="8">{name}</text>'
