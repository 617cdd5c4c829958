"""Hashes of texts, which are ten times quicker to sort or count than the texts."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from reportgen.chunks import computed

Hashes = NDArray[np.uint64]
_MOST_WORDS = 2**18  # one very long text must not pad thousands of others to its length


def _mixed(words: Hashes) -> Hashes:
    """Returns SplitMix64's scramble (Steele, Lea and Flood 2014). Zero padding stays 0."""
    words = (words ^ (words >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ (words >> 27)) * np.uint64(0x94D049BB133111EB)
    return np.asarray(words ^ (words >> 31))


def _of_block(texts: pa.Array) -> Hashes:
    width = (pc.max(pc.binary_length(texts)).as_py() or 0) // 8 + 1
    if (half := len(texts) // 2) and len(texts) * width > _MOST_WORDS:
        return np.append(_of_block(texts[:half]), _of_block(texts[half:]))
    padded = pc.ascii_rpad(texts, width=8 * width, padding="\0")
    words = np.frombuffer(padded.buffers()[2], "<u8", len(texts) * width).reshape(-1, width)
    by_place = _mixed(np.arange(1, width + 1, dtype=np.uint64)) | np.uint64(1)
    return np.asarray(_mixed(words * by_place).sum(axis=1))


def hashes(texts: pa.Array) -> Hashes:
    """Returns each text's hash. Saved fingerprints need it alike on every machine and release."""
    return computed(_of_block, texts)


def surely_distinct(texts: pa.Array) -> bool:
    """True if no two hashes are equal. Distinct texts very rarely give False too."""
    if texts.null_count or not len(texts):
        return False
    ranked = hashes(texts)
    ranked.sort()
    return not np.any(ranked[:-1] == ranked[1:])
