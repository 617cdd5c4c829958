"""Makes the manual's pictures, each a first page. Run it from the root, with -m."""

import contextlib
import tempfile

import pypdfium2
from PIL import Image, ImageOps

from tests.promises.manual import follow, output_of
from tests.support import FRAUD, ROOT

DOCS = ROOT / "docs"
MARGIN, FOOTER = 30, 45  # points


def picture(pdf, name):
    with pypdfium2.PdfDocument(pdf) as document:
        image = document[0].render(2, crop=(MARGIN, FOOTER, MARGIN, MARGIN)).to_pil()
    *_, bottom = ImageOps.invert(image.convert("L")).getbbox()
    image = image.crop((0, 0, image.width, bottom + MARGIN))
    image.quantize(256, Image.Quantize.FASTOCTREE).save(DOCS / name, optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        output_of("sh", f"reportgen report '{FRAUD[0].parent}'/*.csv --slice region")
        picture("report/report.pdf", "report.png")
        follow(DOCS / "tutorial.md")
        picture("first/report.pdf", "tutorial-report.png")
        picture("both/report.pdf", "tutorial-choice.png")
