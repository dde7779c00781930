"""A project's passages in memory, searched by cosine and BM25 together."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from assistant.answering.passages import VECTOR
from assistant.answering.records import Retrieved
from assistant.answering.terms import TERM_ID, term_ids
from assistant.encoders.encoder import Floats
from calibration.errors import UnavailableError

BM25_K1 = 1.2
BM25_B = 0.75


class Index:
    """Built from rows of (passage id, vector, terms), and never changed, so threads can share it.

    Passages stored alike count once, under the first id: a copy of a file then changes no score.
    """

    def __init__(self, rows: Iterable[tuple[int, bytes, bytes]]) -> None:
        ids, sizes, seen = [], [], set()
        vectors, terms = bytearray(), bytearray()
        for passage_id, vector, passage_terms in rows:
            digest = hashlib.blake2b(bytes(vector) + bytes(passage_terms), digest_size=16).digest()
            if digest not in seen:
                seen.add(digest)
                ids.append(passage_id)
                sizes.append(len(passage_terms) // TERM_ID.itemsize)
                vectors += vector
                terms += passage_terms
        self._ids = ids
        self._vectors = np.frombuffer(vectors, VECTOR).reshape(len(ids), -1 if ids else 0)
        lengths = np.array(sizes, dtype=np.int64)
        self._damping = BM25_K1 * (1 - BM25_B + BM25_B * lengths * len(ids) / max(lengths.sum(), 1))
        # One sorted array of (term, row), an entry for each occurrence, is the inverted index.
        self._postings = np.frombuffer(terms, TERM_ID).astype(np.uint64)
        self._postings <<= np.uint64(32)
        self._postings |= np.repeat(np.arange(len(ids), dtype=np.uint32), lengths)
        self._postings.sort()

    def __len__(self) -> int:
        return len(self._ids)

    def search(
        self, vector: Floats, terms: Sequence[str], *, keyword_weight: float, limit: int
    ) -> list[Retrieved]:
        """The best passages by z(cosine) + `keyword_weight`·z(BM25), then the two nearest by
        cosine if those are not among them."""
        if not self._ids:
            return []
        if len(vector) != self._vectors.shape[1]:
            raise UnavailableError(
                "The documents were indexed with another embedding model. Ingest them again."
            )
        # Not `@`: the threads of a BLAS library would spin on after it, and slow the models.
        cosines = np.einsum("ij,j->i", self._vectors, vector).astype(np.float64)
        bm25 = np.zeros(len(self))
        for term in sorted(set(terms)):
            rows, counts = self._occurrences(term)
            saturated = counts * (BM25_K1 + 1) / (counts + self._damping[rows])
            bm25[rows] += self._idf(len(rows)) * saturated
        scores = _standardised(cosines) + keyword_weight * _standardised(bm25)
        found = dict.fromkeys([*_top(scores, limit), *_top(cosines, 2)])
        return [
            Retrieved(
                passage_id=self._ids[row],
                rank=rank,
                cosine=cosines[row],
                bm25=bm25[row],
                score=scores[row],
            )
            for rank, row in enumerate(found, 1)
        ]

    def rarity(self, terms: Iterable[str]) -> dict[str, float]:
        """Each term's inverse document frequency."""
        return {term: self._idf(len(self._occurrences(term)[0])) for term in terms}

    def _idf(self, passages: int) -> float:
        return float(np.log1p((len(self) - passages + 0.5) / (passages + 0.5)))

    def _occurrences(self, term: str) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
        low = int(term_ids([term])[0]) << 32
        start, end = np.searchsorted(self._postings, np.array([low, low + len(self)], np.uint64))
        rows = (self._postings[start:end] - np.uint64(low)).astype(np.int64)
        return np.unique(rows, return_counts=True)


def _standardised(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray((scores - scores.mean()) / max(float(scores.std()), 1e-9))


def _top(scores: NDArray[np.float64], count: int) -> list[int]:
    """The rows that score highest, the earlier first among equals."""
    count = min(count, len(scores))
    rows = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return [int(row) for row in rows[np.argsort(-scores[rows], kind="stable")[:count]]]
