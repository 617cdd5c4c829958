"""The parser of a card's Markdown, which finds its pictures and later draws it."""

import re
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

# Markdown reads this as plain text, though its writer meant a picture.
_PICTURE_WITH_A_SPACE = re.compile(r"!\[[^\]]*\]\(([^()]* [^()]*)\)")


@cache
def parser(html: bool = False) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": html}).enable("table")


def picture_addresses(texts: Iterable[str]) -> list[str]:
    """
    Returns each picture's address. Only one that Markdown could not read keeps a space.

    >>> picture_addresses(["![a](<my plot.png>) `![b](code.png)`", "![c](bare plot.png)"])
    ['my%20plot.png', 'bare plot.png']
    """
    blocks = (block for text in texts if "![" in text for block in parser().parse(text))
    found = list[str]()
    for token in (token for block in blocks for token in block.children or ()):
        if token.type == "image":
            found.append(str(token.attrs["src"]))
        elif token.type == "text":
            found += _PICTURE_WITH_A_SPACE.findall(token.content)
    return list(dict.fromkeys(found))
