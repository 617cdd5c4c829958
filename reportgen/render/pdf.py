"""The HTML page as a PDF."""

import contextlib
import io
import logging
import sys
import threading
from typing import Any

from reportgen.errors import PdfUnavailableError

_LOCK = threading.Lock()  # the log and standard output are the whole process's
_SMALLER_TYPE = (8.3, 7.3, 6.3)
_INSTALL_PANGO = {
    "darwin": "brew install weasyprint",
    "win32": "pacman -S mingw-w64-x86_64-pango   (in an MSYS2 shell)",
}.get(sys.platform, "sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0")


class _MissingGlyphs(logging.Handler):
    """Text with no font is drawn as empty boxes, and only the log says so."""

    seen = False

    def emit(self, record: logging.LogRecord) -> None:
        self.seen = self.seen or ".notdef" in record.getMessage()


def _weasyprint() -> Any:
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # it prints a banner when it fails
            import weasyprint
    except (OSError, ImportError) as error:
        raise PdfUnavailableError(
            "The PDF was not written, because WeasyPrint cannot load its Pango library. "
            f"Install it with: {_INSTALL_PANGO}"
        ) from error
    return weasyprint


def to_pdf(page: str, one_page: bool = False) -> tuple[bytes, bool]:
    """The PDF, and whether some text had no font."""
    log, glyphs = logging.getLogger("weasyprint"), _MissingGlyphs()
    with _LOCK:
        weasyprint = _weasyprint()
        # The default fetcher would read local files and the network.
        fetcher = weasyprint.URLFetcher(allowed_protocols={"data"}, fail_on_errors=True)
        log.addHandler(glyphs)
        try:
            document = weasyprint.HTML(string=page, url_fetcher=fetcher).render()
            for size in _SMALLER_TYPE if one_page else ():
                if len(document.pages) > 1:
                    smaller = page.replace("</style>", f"html {{ font-size: {size}pt }}</style>", 1)
                    document = weasyprint.HTML(string=smaller, url_fetcher=fetcher).render()
            return document.write_pdf(), glyphs.seen
        finally:
            log.removeHandler(glyphs)
