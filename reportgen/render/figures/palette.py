"""The colours of the figures, which a page's legends share."""

from typing import Any

INK, MUTED, PALE, GRID = "#1c2430", "#5b6573", "#9aa3ae", "#e3e7ec"
# Mostly Okabe and Ito's colour-blind-safe hues. Dashes tell the lines apart in greyscale too.
COLOURS = ("#0b63a8", "#d55e00", "#00876a", "#b3589a", "#b58500", "#3b9ad9", "#5e4fa2", "#8a6a4f")
DASHES = ((), (5, 1.6), (1.2, 1.4), (5, 1.4, 1.2, 1.4))
# Cases that are found, missed, wrong otherwise and right otherwise. None is a model's colour.
OUTCOMES = (INK, "#c5221f", "#f2c53d", "#d5dae1")


def line_style(index: int) -> dict[str, Any]:
    dashes = DASHES[(index + index // len(COLOURS)) % len(DASHES)]
    return {"color": COLOURS[index % len(COLOURS)]} | ({"dashes": dashes} if dashes else {})


def colour_of(index: int) -> str:
    return COLOURS[index % len(COLOURS)]
