"""Evaluation reports for classifiers that flag the accuracy paradox."""

from typing import TYPE_CHECKING, Any

from reportgen.errors import InputError, PdfUnavailableError
from reportgen.version import VERSION as __version__

if TYPE_CHECKING:
    from reportgen.api import Report, build_zoo, evaluate, from_estimator, load

__all__ = [
    "InputError",
    "PdfUnavailableError",
    "Report",
    "__version__",
    "build_zoo",
    "evaluate",
    "from_estimator",
    "load",
]


def __getattr__(name: str) -> Any:
    """Imports the heavy libraries on first use, so that `reportgen --help` is quick."""
    if name not in __all__:
        raise AttributeError(f"module 'reportgen' has no attribute {name!r}")
    from reportgen import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
