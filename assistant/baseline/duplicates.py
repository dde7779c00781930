"""Finding near-duplicate texts by MinHash (Broder 1997), in time that grows with their number."""

import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from assistant.baseline.features import tidy, words
from calibration.cards.assess.splits import linked_groups
from calibration.stats.inputs import Counts

SIMILARITY = 0.7  # The share of five-character pieces that two texts have in common.
_PIECE = 5
_HASHES = 128
_BAND = 4


def duplicate_groups(texts: Sequence[str]) -> Counts:
    """A group for each text, shared by those that differ little beyond case and punctuation."""
    multipliers = np.random.default_rng(0).integers(2**64, size=_HASHES, dtype=np.uint64)
    multipliers |= np.uint64(1)
    signatures = np.array([_signature(text, multipliers) for text in texts])
    left, right = [], []
    for start in range(0, _HASHES, _BAND):
        # Sorted by a band and then by the hashes after it, like texts become neighbours.
        keys = signatures[:, np.arange(start, start + 2 * _BAND) % _HASHES]
        order = np.lexsort(keys.T[::-1])
        alike = (signatures[order[:-1]] == signatures[order[1:]]).mean(axis=1) >= SIMILARITY
        left.append(order[:-1][alike])
        right.append(order[1:][alike])
    return linked_groups(len(texts), np.concatenate(left), np.concatenate(right))


def _signature(text: str, multipliers: NDArray[np.uint64]) -> NDArray[np.uint32]:
    folded = unicodedata.normalize("NFKC", tidy(text)).casefold()
    plain = (" ".join(words(folded)) or folded).ljust(_PIECE)
    codes = np.frombuffer(plain.encode("utf-32-le", "replace"), dtype=np.uint32)
    pieces = np.zeros(len(codes) - _PIECE + 1, dtype=np.uint64)
    for offset in range(_PIECE):
        pieces = (pieces + codes[offset : offset + len(pieces)]) * multipliers[offset]
        pieces ^= pieces >> 29
    return np.asarray(np.outer(multipliers, pieces).min(axis=1) >> 24).astype(np.uint32)
