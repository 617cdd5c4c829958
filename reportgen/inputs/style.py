"""From the presentation settings to the Style that an evaluation carries."""

from pathlib import Path
from typing import Any

from reportgen.errors import InputError
from reportgen.inputs.pictures import PictureError, embedded
from reportgen.inputs.settings import Settings
from reportgen.results.presentation import Style

_LARGEST_LOGO = 150_000  # bytes; it is embedded in every page


def style_of(settings: Settings, stored: Style | None = None) -> Style:
    """Returns the stored style, or the usual one, with what the settings give in its place."""
    given = settings.model_fields_set & Style.model_fields.keys()
    changes: dict[str, Any] = {key: getattr(settings, key) for key in given}
    if settings.logo:
        if_larger = f"is over {_LARGEST_LOGO // 1000} kB"
        try:
            changes["logo"] = embedded(Path(settings.logo), _LARGEST_LOGO, if_larger)
        except PictureError as error:
            raise InputError(f"The logo {settings.logo} {error}.") from None
    return (stored or Style()).model_copy(update=changes)
