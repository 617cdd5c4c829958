"""Long names, texts and lists made short. Two names that differ never read the same."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from os.path import commonprefix
from typing import Any, TypeVar

LONGEST = 60
_Item = TypeVar("_Item")


def shortlist(items: Sequence[_Item], most: int, key: Callable[[_Item], Any]) -> list[_Item]:
    """Returns the `most` items that come first by `key`, in their own order."""
    firsts = sorted(range(len(items)), key=lambda at: key(items[at]))[:most]
    return [items[at] for at in sorted(firsts)]


def shortened(text: str, longest: int = LONGEST) -> str:
    """
    Returns the text without its middle, since long names tend to differ at their ends.

    >>> shortened("experiment_with_a_long_name_07", 12)
    'exper…ame_07'
    """
    half = longest // 2
    return text if len(text) <= longest else f"{text[: half - 1]}…{text[-half:]}"


def first_sentences(text: str, longest: int) -> str:
    """
    >>> first_sentences("It is 0.5. That is low. Look at it.", 25), first_sentences("Too long.", 5)
    ('It is 0.5. That is low.', 'Too …')
    """
    if len(text) <= longest:
        return text
    return text[: text.rfind(". ", 0, longest + 1) + 1] or f"{text[: longest - 1]}…"


def first_sentence(text: str) -> str:
    return text.partition(". ")[0].removesuffix(".") + "."


def kept_apart(texts: Iterable[str], longest: int = LONGEST) -> dict[str, str]:
    """
    Returns each text's short form. Those that would share one show where they differ instead.

    >>> list(kept_apart([f"experiment_with_{n}_layers_final" for n in (2, 4)], 16).values())
    ['exp…th_2_layers…', 'exp…th_4_layers…']
    """
    shorts = {text: shortened(text, longest) for text in texts}
    for attempt in range(2):
        alike = defaultdict(list)
        for text, short in shorts.items():
            alike[short].append(text)
        for group in (group for group in alike.values() if group[1:]):
            # Where even that fails to tell them apart, they stay whole.
            shorts |= {text: text for text in group} if attempt else _differences(group, longest)
    return shorts


def _differences(group: list[str], longest: int) -> dict[str, str]:
    context = longest // 5
    start = max(0, len(commonprefix(group)) - context)  # noqa: RUF071 - these are not paths
    end = len(commonprefix([text[::-1] for text in group]))  # noqa: RUF071
    room = longest - context - 2

    def short(text: str) -> str:
        stop = max(len(text) - end, start + room)
        part = shortened(text[start:stop], room)
        head = text[: min(context, start)] + "…" * (start > context)
        return head + part + "…" * (stop < len(text))

    return {text: short(text) if len(text) > longest else text for text in group}
