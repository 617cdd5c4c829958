"""The parser of a card's Markdown, which finds its pictures and later draws it."""

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt


@cache
def parser(html: bool = False) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": html}).enable("table")


def picture_addresses(texts: Iterable[str]) -> list[str]:
    """
    >>> picture_addresses(["![a](<my plot.png>) `![b](code.png)`", "No picture."])
    ['my%20plot.png']
    """
    blocks = (block for text in texts if "![" in text for block in parser().parse(text))
    images = (token for block in blocks for token in block.children or () if token.type == "image")
    return list(dict.fromkeys(str(token.attrs["src"]) for token in images))
