"""Jinja, set up so that users' text is escaped for the format that it lands in."""

import re
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import jinja2
from jinja2.runtime import Context
from markupsafe import Markup

from reportgen.errors import InputError, option, printable
from reportgen.render.blocks import spans
from reportgen.render.text.catalogue import FORMATS
from reportgen.render.writers.prose import for_markdown, prose_html

_NAMED_TEMPLATE = re.compile(r'{%-? (?:extends|from|import|include) "([^"]+\.\w+)"')


def _for_html(value: Any) -> Any:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@jinja2.pass_context
def _drawn(context: Context, name: str, index: int | None = None) -> Markup:
    """Returns a part of the outline as HTML. It is found by name, so a template may move it."""
    parts = (part for part in context["outline"].parts if part.name == name)
    blocks = [block for part in parts if part.values.get("index") == index for block in part.blocks]
    macros: Any = context.environment.get_template("partials/blocks.html").make_module(
        context.get_all()
    )
    return Markup(macros.draw(blocks))


@cache
def _environment(is_html: bool, house: Path | None) -> jinja2.Environment:
    """Returns Jinja, in which a house template replaces its namesake, now builtin/NAME."""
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
    environment.filters.update(FORMATS, spans=spans, prose=prose_html)
    environment.globals["drawn"] = _drawn
    return environment


def compile_ahead(name: str, templates: str | None) -> None:
    """Compiles a template, with all that it extends, imports or includes."""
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
