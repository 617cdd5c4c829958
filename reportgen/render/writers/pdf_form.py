"""
A page's sign-off as fields that a PDF viewer lets its reader fill in and sign.

WeasyPrint's own fields would embed a whole font, which for Korean is many megabytes. They also
have no signature, and lack the appearance that PDF/A asks for.
"""

import html
import re
from collections.abc import Callable
from typing import Any

_CONTROL = re.compile(
    r'<(?:input|select) id="(sign-\w+)" aria-label="([^"]*)">(<option>.*?</select>)?'
)
_POINTS_A_PIXEL = 0.75
_PRINTED = 1 << 2  # a flag of an annotation
_DROP_DOWN = 1 << 17  # a flag of a field of choices


def with_boxes(page: str) -> tuple[str, Callable[[Any, Any], None]]:
    """Returns the page with a box for each control, and a finisher that puts a field in each."""
    controls = {
        name: (html.unescape(label), re.findall("<option>([^<]+)</option>", choices))
        for name, label, choices in _CONTROL.findall(page)
    }

    def finish(document: Any, pdf: Any) -> None:
        import pydyf

        fields = pydyf.Array()
        for sheet, reference in zip(document.pages, pdf.page_references, strict=True):
            for name in (name for name in controls if name in sheet.anchors):
                left, top, right, bottom = (_POINTS_A_PIXEL * at for at in sheet.anchors[name])
                height = _POINTS_A_PIXEL * sheet.height
                box = left, height - bottom, right, height - top
                field = _field(pdf, name, *controls[name], box) | {"P": reference}
                pdf.add_object(widget := pydyf.Dictionary(field))
                page_object = pdf.objects[int(reference.split()[0])]
                page_object.setdefault("Annots", pydyf.Array()).append(widget.reference)
                fields.append(widget.reference)
        if fields:
            font = {"Type": "/Font", "Subtype": "/Type1", "BaseFont": "/Helvetica"}
            fonts = pydyf.Dictionary(
                {"Helv": pydyf.Dictionary(font | {"Encoding": "/WinAnsiEncoding"})}
            )
            pdf.catalog["AcroForm"] = pydyf.Dictionary(
                {"Fields": fields, "DR": pydyf.Dictionary({"Font": fonts})}
            )

    return _CONTROL.sub(r'<div id="\1"></div>', page), finish


def _field(
    pdf: Any, name: str, label: str, choices: list[str], box: tuple[float, float, float, float]
) -> dict[str, Any]:
    """Returns the entries of an empty field: a signature, a choice or a line of text."""
    import pydyf

    size = pydyf.Array([0, 0, box[2] - box[0], box[3] - box[1]])
    blank = pydyf.Stream([], {"Type": "/XObject", "Subtype": "/Form", "BBox": size})
    pdf.add_object(blank)
    kind: dict[str, Any] = {"FT": "/Sig" if name == "sign-signature" else "/Tx"}
    if choices:
        options = pydyf.Array(pydyf.String(html.unescape(choice)) for choice in choices)
        kind = {"FT": "/Ch", "Ff": _DROP_DOWN, "Opt": options}
    return kind | {
        "Type": "/Annot",
        "Subtype": "/Widget",
        "F": _PRINTED,
        "Rect": pydyf.Array(box),
        "T": pydyf.String(name.removeprefix("sign-")),
        "TU": pydyf.String(label),
        "DA": pydyf.String("/Helv 10 Tf 0 g"),
        "AP": pydyf.Dictionary({"N": blank.reference}),
    }
