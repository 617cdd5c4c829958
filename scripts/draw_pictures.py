"""Makes the manual's pictures, each the top of a first page. Run it from the root, with -m."""

import contextlib
import tempfile

import pypdfium2
from PIL import Image

from tests.promises.manual import follow, output_of
from tests.support import FRAUD, ROOT

DOCS = ROOT / "docs"
MARGIN = 30  # points


def picture(pdf, name):
    with pypdfium2.PdfDocument(pdf) as document:
        text = document[0].get_textpage()
        *_, above_contents = text.get_charbox(text.search("Contents").get_next()[0])
        image = document[0].render(2, crop=(MARGIN, above_contents + 3, MARGIN, MARGIN)).to_pil()
    image.quantize(256, Image.Quantize.FASTOCTREE).save(DOCS / name, optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        output_of("sh", f"reportgen report '{FRAUD[0].parent}'/*.csv --slice region")
        picture("report/report.pdf", "report.png")
        follow(DOCS / "tutorial.md")
        picture("first/report.pdf", "tutorial-report.png")
        picture("both/report.pdf", "tutorial-choice.png")
