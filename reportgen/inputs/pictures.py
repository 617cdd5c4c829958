"""The logo and a card's pictures, read into the result so that it needs no other file."""

import base64
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

from reportgen.markdown import picture_addresses
from reportgen.results.presentation import Card

_ROOM_FOR_PICTURES = 3_000_000  # bytes, for all of a card's together
_ABSENT = "is not in the config's folder. Check its path"
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+:|//", re.IGNORECASE)


class PictureError(Exception):
    """Its message goes on from the picture's name, and ends with the remedy."""


def embedded(path: Path, room: int, if_larger: str) -> str:
    """Returns a PNG, JPEG or SVG file of at most `room` bytes as a data: address."""
    try:
        with path.open("rb") as stream:
            content = stream.read(room + 1)
    except OSError as error:
        raise PictureError(f"cannot be read: {error.strerror}. Check its path") from None
    if len(content) > room:
        raise PictureError(f"{if_larger}. Use a smaller one")
    kind = {b"\x89PN": "png", b"\xff\xd8\xff": "jpeg"}.get(content[:3], "svg+xml")
    if kind == "svg+xml" and not _is_svg(content):
        raise PictureError("is not a PNG, JPEG or SVG image. Convert it")
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _is_svg(content: bytes) -> bool:
    try:
        return ElementTree.fromstring(content).tag.endswith("svg")
    except ElementTree.ParseError:
        return False


def with_pictures(card: Card, folder: Path) -> Card:
    """Returns it with the pictures that its prose names, and why any others are left out."""
    pictures, lost, room = dict[str, str](), dict[str, str](), _ROOM_FOR_PICTURES
    if_larger = f"takes the card's pictures over {_ROOM_FOR_PICTURES // 10**6} MB"
    for address in picture_addresses(card.texts()):
        try:
            pictures[address] = embedded(_within(folder, address), room, if_larger)
            room -= len(base64.b64decode(pictures[address].partition(",")[2]))
        except PictureError as error:
            lost[address] = str(error)
    if not (pictures or lost or card.pictures):
        return card
    found = card.model_copy(update={"pictures": pictures, "lost_pictures": lost})
    return with_stored_pictures(found, card.pictures)


def with_stored_pictures(card: Card, stored: Mapping[str, str]) -> Card:
    """Returns it with the stored copy of each picture whose file is no longer there."""
    lost = card.lost_pictures
    kept = {key: stored[key] for key in lost if key in stored and lost[key] == _ABSENT}
    rest = {key: why for key, why in lost.items() if key not in kept}
    return card.model_copy(update={"pictures": card.pictures | kept, "lost_pictures": rest})


def _within(folder: Path, address: str) -> Path:
    if _SCHEME.match(address):
        raise PictureError("is not a file, and nothing is fetched. Save it beside the config")
    if " " in address:
        raise PictureError("has a space in its path. Put the path between < and >")
    try:
        path = (folder / unquote(address)).resolve()
        if not path.is_relative_to(folder.resolve()):
            raise PictureError("is outside the config's folder. Copy it into that")
        if path.is_file():
            return path
    except (OSError, ValueError, RuntimeError):  # no path at all, or links in a circle
        pass
    raise PictureError(_ABSENT)
