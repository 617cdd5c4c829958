"""A card's own prose: Markdown with raw HTML off."""

import re
from functools import cache
from typing import TYPE_CHECKING

from markupsafe import Markup

from reportgen.errors import printable

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_CODE_OR_BRACKET = re.compile(r"(```.*?```|`[^`\n]+`|<https?://[^\s<>]+>|\\.)|<", re.DOTALL)


class Markdown(str):
    """Text that is already Markdown, and so is not escaped again."""


@cache
def _parser(html: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # An image would make the page fetch something.
    return MarkdownIt("commonmark", {"html": html}).enable("table").disable("image")


def prose_html(text: str) -> Markup:
    parser = _parser(html=False)
    tokens = parser.parse(printable(text))
    for token in tokens:
        if token.type.startswith("heading"):
            token.tag = "h4"  # below the card's own headings
    return Markup(parser.renderer.render(tokens, parser.options, {}))


def _has_html(text: str) -> bool:
    blocks = _parser(html=True).parse(text)
    return any(
        t.type.startswith("html") for block in blocks for t in (block, *(block.children or ()))
    )


def prose_markdown(text: str) -> Markdown:
    text = printable(text).strip()
    safe = _CODE_OR_BRACKET.sub(lambda found: found[1] or "&lt;", text)
    if _has_html(safe):
        safe = text.replace("<", "&lt;")
    last = _parser(html=False).parse(safe + "\n\nend")[-1]
    is_left_open = last.type == "fence"  # it would swallow the rest of the card
    return Markdown(f"{safe}\n{last.markup}" if is_left_open else safe)
