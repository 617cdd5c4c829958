"""The HTML page as a PDF."""

import base64
import contextlib
import datetime
import io
import logging
import re
import sys
import warnings
from collections.abc import Callable
from typing import Any

from reportgen.errors import InputError, PdfUnavailableError
from reportgen.interpreter import GLOBAL_STATE_LOCK
from reportgen.render.text.catalogue import Catalogue
from reportgen.render.writers.pdf_form import with_boxes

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


class _Log(logging.Handler):
    """Only the log tells of text that has no font, or of a picture that cannot be drawn."""

    text = ""

    def emit(self, record: logging.LogRecord) -> None:
        self.text += record.getMessage()[:100]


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
    """Returns an SVG as an <img>, which is tagged with its description and laid out faster."""
    encoded = base64.b64encode(figure[0].encode()).decode()
    return f'<img alt="{figure[1]}" src="data:image/svg+xml;base64,{encoded}">'


def _words_kept_whole(text: re.Match[str]) -> str:
    """Returns text with each Korean word unbreakable, since WeasyPrint lacks `keep-all`."""
    return text[0] if text[1] else _KOREAN_WORD.sub(r'<span class="flag">\g<0></span>', text[0])


def without_screen_parts(page: str) -> str:
    """Returns the page without its screen-only parts, which CSS would hide but still parse."""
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
    archival: bool = False,
) -> bytes:
    """
    Returns the PDF. `attached` is the name and the text of the JSON that the page was made from.
    An `archival` one is PDF/A-3b, unless it holds something that the standard forbids.
    """
    logger, log = logging.getLogger("weasyprint"), _Log()
    page, add_fields = with_boxes(page)
    page, made = _for_paper(page), datetime.datetime.fromisoformat(date or "2000-01-01")

    def finish(document: Any, pdf: Any) -> None:
        add_fields(document, pdf)
        for item in pdf.objects if archival else ():
            getattr(item, "extra", {}).pop("Interpolate", None)  # of an image; PDF/A forbids it

    def written(variant: str | None) -> bytes:
        document = _laid_out(page, one_page)
        if date:
            document.metadata.created = document.metadata.modified = f"{date}T00:00:00Z"
        source = weasyprint.Attachment(
            string=attached[1].encode(),
            name=attached[0],
            created=made,
            modified=made,
            relationship="Source",
        )
        options = {"pdf_tags": True, "attachments": [source], "pdf_variant": variant}
        return bytes(document.write_pdf(finisher=finish, **options))

    # The log, the warnings and standard output are the whole process's.
    with GLOBAL_STATE_LOCK, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "unclosed file .*icc")  # WeasyPrint's colour profile
        weasyprint = _weasyprint()
        logger.addHandler(log)
        try:
            content = written("pdf/a-3b" if archival else None)
            if archival and (".notdef" in log.text or b"/DeviceCMYK" in content):
                content = written(None)
        except weasyprint.urls.FatalURLFetchingError as error:
            raise InputError(
                f"A template or a picture points outside the page ({str(error)[:200]}). "
                "Making a PDF fetches nothing, so embed it as a data: address."
            ) from None
        finally:
            logger.removeHandler(log)
    if ".notdef" in log.text:
        warn(Catalogue()("page.missing-font"))  # in English, since the terminal may lack it too
    if "Failed to load image" in log.text:
        warn("A picture is damaged, and is missing from the PDF. Save it again.")
    return content


def _laid_out(page: str, one_page: bool) -> Any:
    """Returns WeasyPrint's document, in smaller type if that makes it fit `one_page`."""
    weasyprint = _weasyprint()
    # The default fetcher would read local files and the network.
    fetcher = weasyprint.URLFetcher(allowed_protocols={"data"}, fail_on_errors=True)
    document = weasyprint.HTML(string=page, url_fetcher=fetcher).render()
    for size in _SMALLER_TYPE if one_page else ():
        if len(document.pages) > 1:
            smaller = page.replace("</style>", f"html {{ font-size: {size}pt }}</style>", 1)
            document = weasyprint.HTML(string=smaller, url_fetcher=fetcher).render()
    return document
