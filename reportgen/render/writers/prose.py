"""Users' text in Markdown: plain text escaped, and a card's own prose with raw HTML off."""

import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import unquote

from markupsafe import Markup, escape

from reportgen.errors import printable
from reportgen.markdown import parser

# With lists capped too, this keeps release notes far inside GitHub's limit for a comment.
_LONGEST_IN_MARKDOWN = 1_500
_MARKDOWN_MARKS = re.compile(r"[\\`*\[\]<>|~&$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|^[-+](?= )")
# GitHub makes mentions, links and emoji of these even after a backslash, but not in a code span.
_ACTIVE_ON_GITHUB = re.compile(
    r"((?:[\w./+-]*@[\w./-]*\w|[\w./-]*#\d+|\b(?i:gh)-\d+|\bwww\.[\w.-]*\w"
    r"|:(?:[a-z0-9_+-]*[a-z][a-z0-9_+-]*|[+-]1|100|1234):)+)",
    re.ASCII,
)
_CODE_OR_BRACKET = re.compile(r"(```.*?```|`[^`\n]+`|<https?://[^\s<>]+>|\\.)|<", re.DOTALL)
_CODE_OR_ADDRESS = re.compile(
    r"```.*?```|`[^`\n]+`|(?P<before>\]\(\s*|^ {0,3}\[[^\]\n]+\]:\s*)"
    r"(?P<address><[^<>\n]*>|(?:[^\s()]|\([^\s()]*\))+)",
    re.DOTALL | re.MULTILINE,
)


class Markdown(str):
    """Text that is already Markdown, and so is not escaped again."""


def for_markdown(value: Any) -> str:
    r"""
    >>> print(for_markdown("a|b <i>*c*</i> snake_case"))
    a\|b \<i\>\*c\*\</i\> snake_case
    >>> print(for_markdown("@name fixed #12 :tada: at 12:30:45"))
    `@name` fixed `#12` `:tada:` at 12:30:45
    """
    if isinstance(value, Markdown):
        return value
    text = " ".join(printable(str(value)).split())
    if len(text) > _LONGEST_IN_MARKDOWN:
        text = text[:_LONGEST_IN_MARKDOWN] + "…"
    return "".join(
        f"`{part}`" if at % 2 else _MARKDOWN_MARKS.sub(r"\\\g<0>", part)
        for at, part in enumerate(_ACTIVE_ON_GITHUB.split(text))
    )


def prose_html(text: str, pictures: Mapping[str, str] | None = None) -> Markup:
    """Returns it as HTML. A picture that is not embedded leaves only its words, and a link."""
    tokens = parser().parse(printable(text))
    for token in tokens:
        if token.type.startswith("heading"):
            token.tag = "h4"  # below the card's own headings
        for image in (child for child in token.children or () if child.type == "image"):
            address = str(image.attrs["src"])
            if pictures and address in pictures:
                image.attrs["src"] = pictures[address]
                continue
            words = escape(image.content or unquote(address))
            is_online = address.startswith(("http://", "https://"))
            link = Markup('<a href="{}">{}</a>').format(address, words)
            image.type, image.content = "html_inline", link if is_online else words
    return Markup(parser().renderer.render(tokens, parser().options, {}))


def with_addresses(text: str, new_address: Callable[[str], str | None]) -> str:
    """Returns the Markdown with a new address for each link that is given one."""

    def replaced(found: re.Match[str]) -> str:
        if not found["address"]:
            return found[0]
        typed = re.sub(r"\\(?=\W)", "", found["address"].removeprefix("<").removesuffix(">"))
        new = new_address(parser().normalizeLink(typed))
        return found["before"] + new if new else found[0]

    return _CODE_OR_ADDRESS.sub(replaced, text)


def _has_html(text: str) -> bool:
    blocks = parser(html=True).parse(text)
    return any(
        t.type.startswith("html") for block in blocks for t in (block, *(block.children or ()))
    )


def prose_markdown(text: str) -> Markdown:
    text = printable(text).strip()
    safe = _CODE_OR_BRACKET.sub(lambda found: found[1] or "&lt;", text)
    if _has_html(safe):
        safe = text.replace("<", "&lt;")
    last = parser().parse(safe + "\n\nend")[-1]
    is_left_open = last.type == "fence"  # it would swallow the rest of the card
    return Markdown(f"{safe}\n{last.markup}" if is_left_open else safe)
