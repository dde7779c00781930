"""Searching a project's passages by cosine and BM25 together: the interface, and in memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from assistant.backends import Floats
from assistant.search.ranking import Bm25, PassageArrays, Row, best_passages, standardised
from assistant.search.records import Retrieved


@dataclass(frozen=True)
class Found:
    hits: list[Retrieved]
    rarity: dict[str, float]  # Each term's inverse document frequency.


class Index(Protocol):
    """Passages stored alike count once, under the first id, so a copy changes no score.

    An index stands for one state of the documents, and threads can share it.
    """

    def __len__(self) -> int: ...

    def search(
        self, vector: Floats, terms: Sequence[str], *, keyword_weight: float, limit: int
    ) -> Found:
        """The best passages by z(cosine) + `keyword_weight`·z(BM25), then the two nearest by
        cosine if those are not among them. Each z is taken over all the passages."""


class MemoryIndex:
    """Scores every passage."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self._passages = PassageArrays(rows)
        self._bm25 = Bm25(len(self), int(self._passages.lengths.sum()))

    def __len__(self) -> int:
        return len(self._passages.ids)

    def search(
        self, vector: Floats, terms: Sequence[str], *, keyword_weight: float, limit: int
    ) -> Found:
        passages = self._passages
        rarity = {
            term: self._bm25.rarity(len(passages.occurrences(term)[0]))
            for term in sorted(set(terms))
        }
        if not len(self):
            return Found([], rarity)
        cosines, bm25 = passages.cosines(vector), self._bm25.scores(passages, rarity)
        scores = standardised(cosines, cosines.mean(), cosines.var())
        scores += keyword_weight * standardised(bm25, bm25.mean(), bm25.var())
        return Found(best_passages(self._passages.ids, cosines, bm25, scores, limit), rarity)
