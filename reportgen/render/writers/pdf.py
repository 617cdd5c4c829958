"""The HTML page as a PDF."""

import base64
import contextlib
import datetime
import io
import logging
import re
import sys
import threading
from collections.abc import Callable
from typing import Any

from reportgen.errors import InputError, PdfUnavailableError
from reportgen.render.text.catalogue import Catalogue

_LOCK = threading.Lock()  # the log and standard output are the whole process's
_SMALLER_TYPE = (8.3, 7.3, 6.3)  # points, tried in turn until what must fit one page does
_FIGURE = re.compile(r'<svg xmlns[^>]* aria-label="([^"]*)".*?</svg>', re.DOTALL)
_LINK = re.compile(r'<a href="#([^"]+)"(?: class="(entry)")?>(.*?)</a>')
_TAG_OR_TEXT = re.compile(r"(<(style|title|script)\b.*?</\2>|<[^>]*>)|[^<]+", re.DOTALL)
# A longer one may have to break, to fit its column.
_KOREAN_WORD = re.compile(r"(?<!\S)(?=\S*[가-힣])\S{2,16}(?!\S)")
_INSTALL_PANGO = {
    "darwin": "brew install weasyprint   (if it is there, set DYLD_FALLBACK_LIBRARY_PATH to "
    "Homebrew's lib folder)",
    "win32": "pacman -S mingw-w64-ucrt-x86_64-pango   (in an MSYS2 UCRT64 shell; if it is there, "
    "set WEASYPRINT_DLL_DIRECTORIES to MSYS2's ucrt64\\bin folder)",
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
            import weasyprint.urls
    except (OSError, ImportError) as error:
        raise PdfUnavailableError(
            "The PDF was not written, because WeasyPrint cannot load its Pango library. "
            f"Install it with: {_INSTALL_PANGO}"
        ) from error
    return weasyprint


def _as_image(figure: re.Match[str]) -> str:
    """As an image, a figure is tagged with its description and is laid out much faster."""
    encoded = base64.b64encode(figure[0].encode()).decode()
    return f'<img alt="{figure[1]}" src="data:image/svg+xml;base64,{encoded}">'


def _words_kept_whole(text: re.Match[str]) -> str:
    """WeasyPrint has no `word-break: keep-all`, and would end a line within any Korean word."""
    return text[0] if text[1] else _KOREAN_WORD.sub(r'<span class="flag">\g<0></span>', text[0])


def without_screen_parts(page: str) -> str:
    """Hiding them by CSS would still cost the time to parse them. They may be nested."""
    kept, depth = [], 0
    for piece in re.split("(<!--/?screen-->)", page):
        depth += piece == "<!--screen-->"
        kept += [] if depth else [piece]
        depth -= piece == "<!--/screen-->"
    return "".join(kept)


def _for_paper(page: str) -> str:
    page = _FIGURE.sub(_as_image, without_screen_parts(page))
    ids = set(re.findall(r' id="([^"]+)"', page))
    # The contents drop what paper lacks, and any other link to it becomes plain text.
    page = _LINK.sub(lambda link: link[0] if link[1] in ids else "" if link[2] else link[3], page)
    return _TAG_OR_TEXT.sub(_words_kept_whole, page) if '<html lang="ko"' in page else page


def warm_up() -> None:
    """Loads the library, the fonts and the styles that any PDF needs."""
    to_pdf("<table><tr><th>a<td>b</table>", ("a", ""), None, lambda _: None)


def to_pdf(
    page: str,
    attached: tuple[str, str],
    date: str | None,
    warn: Callable[[str], None],
    one_page: bool = False,
) -> bytes:
    """`attached` is the name and the text of the JSON that the page was made from."""
    log, glyphs = logging.getLogger("weasyprint"), _MissingGlyphs()
    page, made = _for_paper(page), datetime.datetime.fromisoformat(date or "2000-01-01")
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
            source = weasyprint.Attachment(
                string=attached[1].encode(), name=attached[0], created=made, modified=made
            )
            content: bytes = document.write_pdf(pdf_tags=True, attachments=[source])
        except weasyprint.urls.FatalURLFetchingError as error:
            raise InputError(
                f"A template or the logo points outside the page ({str(error)[:200]}). "
                "Making a PDF fetches nothing, so embed it as a data: address."
            ) from None
        finally:
            log.removeHandler(glyphs)
    if glyphs.seen:
        warn(Catalogue()("page.missing-font"))  # in English, since the terminal may lack it too
    return content
