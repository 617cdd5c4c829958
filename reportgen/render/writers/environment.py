"""Jinja, set up so that users' text is escaped for the format that it lands in."""

import re
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
from jinja2.runtime import Context
from markupsafe import Markup, escape

from reportgen.errors import InputError, option, printable
from reportgen.render.text.catalogue import FORMATS
from reportgen.render.text.shortening import LONGEST, first_sentences
from reportgen.render.writers.prose import Markdown, prose_html, prose_markdown

# With lists capped too, this keeps release notes far inside GitHub's limit for a comment.
_LONGEST_IN_MARKDOWN = 700
_NAMED_TEMPLATE = re.compile(r'{%-? (?:extends|from|import|include) "([^"]+)"')
_MARKDOWN_MARKS = re.compile(r"[\\`*\[\]<>|~&$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|^[-+](?= )")
# GitHub makes mentions, links and emoji of these even after a backslash, but not in a code span.
_ACTIVE_ON_GITHUB = re.compile(
    r"((?:[\w./+-]*@[\w./-]*\w|[\w./-]*#\d+|\b(?i:gh)-\d+|\bwww\.[\w.-]*\w"
    r"|:(?:[a-z0-9_+-]*[a-z][a-z0-9_+-]*|[+-]1|100|1234):)+)",
    re.ASCII,
)


def _for_html(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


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


def _with_flags(text: str) -> Markup:
    """Keeps an option such as --cost-fn on one line."""
    safe = str(escape(printable(text)))
    return Markup(re.sub(r"(?<= )--[a-z-]+", r'<span class="flag">\g<0></span>', safe))


@jinja2.pass_context
def _shortened(context: Context, text: str, longest: int = LONGEST) -> str:
    return str(context["say"].shortened(text, longest))


@cache
def _environment(is_html: bool, house: Path | None) -> jinja2.Environment:
    """A house template takes the place of its namesake, which it can reach as builtin/NAME."""
    builtin = jinja2.FileSystemLoader(str(resources.files("reportgen.templates")))
    house_loaders = (
        [jinja2.FileSystemLoader(house), jinja2.PrefixLoader({"builtin": builtin})] if house else []
    )
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([*house_loaders, builtin]),
        autoescape=is_html,
        finalize=_for_html if is_html else for_markdown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        FORMATS,
        with_flags=_with_flags,
        shortened=_shortened,
        first_sentences=first_sentences,
        prose=prose_html if is_html else prose_markdown,
    )
    return environment


def compile_ahead(name: str, templates: str | None) -> None:
    """With all that it extends, imports or includes."""
    environment = _environment(True, Path(templates).absolute() if templates else None)
    assert environment.loader
    names = [name]
    for each in names:
        environment.get_template(each)
        source = environment.loader.get_source(environment, each)[0]
        names += sorted(set(_NAMED_TEMPLATE.findall(source)) - set(names))


def fill(name: str, context: dict[str, Any], templates: str | None) -> str:
    house = Path(templates).absolute() if templates else None
    if house and not house.is_dir():
        raise InputError(f"There is no folder {templates}. Check {option('templates')}.")
    try:
        return _environment(not name.endswith(".md"), house).get_template(name).render(context)
    except (jinja2.TemplateError, RecursionError, KeyError, TypeError, UnicodeError) as error:
        if not house:
            raise
        place = (
            f"{error.name}, line {error.lineno}"
            if isinstance(error, jinja2.TemplateSyntaxError)
            else name
        )
        cause = (
            f'it extends itself, and not "builtin/{name}"'
            if isinstance(error, RecursionError)
            else error
        )
        raise InputError(
            f"The templates in {templates} fail at {place}: {cause}. Correct that."
        ) from None
