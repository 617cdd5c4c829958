"""From the presentation settings to the Style that an evaluation carries."""

import base64
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from reportgen.errors import InputError, option
from reportgen.inputs.settings import Settings
from reportgen.results.presentation import Style

_LARGEST_LOGO = 150_000  # bytes; it is embedded in every page


def style_of(settings: Settings, stored: Style | None = None) -> Style:
    """Settings that were given win over a stored style."""
    given = settings.model_fields_set & Style.model_fields.keys()
    changes: dict[str, Any] = {key: getattr(settings, key) for key in given}
    if settings.logo:
        changes["logo"] = _embedded(Path(settings.logo))
    return (stored or Style()).model_copy(update=changes)


def _embedded(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            content = stream.read(_LARGEST_LOGO + 1)
    except OSError as error:
        raise InputError(
            f"Cannot read the logo {path}: {error.strerror}. Check {option('logo')}."
        ) from None
    if len(content) > _LARGEST_LOGO:
        raise InputError(f"The logo {path} is over {_LARGEST_LOGO // 1000} kB. Use a smaller one.")
    kind = {b"\x89PN": "png", b"\xff\xd8\xff": "jpeg"}.get(content[:3], "svg+xml")
    if kind == "svg+xml" and not _is_svg(content):
        raise InputError(f"The logo {path} is not a PNG, JPEG or SVG image. Convert it.")
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _is_svg(content: bytes) -> bool:
    try:
        return ElementTree.fromstring(content).tag.endswith("svg")
    except ElementTree.ParseError:
        return False
