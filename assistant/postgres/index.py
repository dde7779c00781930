"""An index that holds a fixed amount in memory, and has PostgreSQL find the candidates."""

from collections.abc import Sequence

import numpy as np
from django.db import transaction

from assistant.answering.index import Found
from assistant.answering.ranking import (
    Bm25,
    Counts,
    PassageArrays,
    Scores,
    best_passages,
    standardised,
    top_rows,
)
from assistant.answering.terms import term_ids
from assistant.encoders.encoder import Floats
from assistant.postgres.table import INDEXED_DIMENSIONS, fetch, lexeme, vector_text

SAMPLE = 2048
COMMON = 2048  # A term in more passages than this is not looked up; the sample speaks for it.
EXACT_UP_TO = 5000  # So few vectors are scanned as fast as HNSW is walked.
CANDIDATES = 60
EF_SEARCH = 200


class PostgresIndex:
    """Scores in full the nearest passages by cosine, and the best by their rarer terms.

    The means and variances behind each z come from a sample, which in a small project is all of
    it. The rarer terms' part in BM25's is exact, since a sample would miss most of their passages.
    """

    def __init__(self, project_id: int) -> None:
        self._project = project_id
        totals = "SELECT count(*), sum(length) FROM assistant_search WHERE project_id = %s"
        [[passages, length]] = fetch(totals, project_id)
        self._bm25 = Bm25(passages, length or 0)
        first = "SELECT digest FROM assistant_search WHERE project_id = %s ORDER BY digest LIMIT %s"
        self._sample = self._load([digest for (digest,) in fetch(first, project_id, SAMPLE)])

    def __len__(self) -> int:
        return self._bm25.passages

    def search(
        self, vector: Floats, terms: Sequence[str], *, keyword_weight: float, limit: int
    ) -> Found:
        sample, count = self._sample, max(CANDIDATES, 2 * limit)
        sampled_cosines = sample.cosines(vector)
        scale = len(self) / max(len(sample.ids), 1)
        holders = {term: len(sample.occurrences(term)[0]) * scale for term in sorted(set(terms))}
        rarity = {term: self._bm25.rarity(estimate) for term, estimate in holders.items()}
        if not sample.ids:
            return Found([], rarity)
        digests, partial, rare = self._match([term for term in holders if holders[term] <= COMMON])
        rarity |= rare
        found = self._load([*self.nearest(vector, count), *digests[top_rows(partial, count)]])

        # The sample estimates only what the common terms add to each moment.
        whole, part = (sample.keyword_scores(self._bm25, weights) for weights in (rarity, rare))
        mean = partial.sum() / len(self) + (whole - part).mean()
        square = (partial**2).sum() / len(self) + (whole**2 - part**2).mean()
        variance = square - mean**2
        if variance <= 1e-12 * square:  # All alike, bar rounding, or the estimate is no use.
            mean, variance = whole.mean(), whole.var()
        cosines, bm25 = found.cosines(vector), found.keyword_scores(self._bm25, rarity)
        scores = standardised(cosines, sampled_cosines.mean(), sampled_cosines.var())
        scores += keyword_weight * standardised(bm25, mean, variance)
        return Found(best_passages(found.ids, cosines, bm25, scores, limit), rarity)

    def _match(self, terms: list[str]) -> tuple[Counts, Scores, dict[str, float]]:
        """Every passage that holds one of `terms`, its BM25 on those, and their rarity."""
        # For one term with weights of 1, the cover density is the number of its occurrences.
        matches = fetch(
            """SELECT postings FROM unnest(%s::tsquery[]) WITH ORDINALITY AS asked (term, place),
            LATERAL (
                SELECT string_agg(int8send(digest) || int4send(length)
                    || float4send(ts_rank_cd('{1,1,1,1}', words, term)), '') AS postings
                FROM assistant_search WHERE words @@ term
            ) matched ORDER BY place""",
            [lexeme(self._project, term_id) for term_id in term_ids(terms).tolist()],
        )
        rarity, digests, scores = {}, [np.zeros(0, np.int64)], [np.zeros(0)]
        for term, (packed,) in zip(terms, matches, strict=True):
            rows = np.frombuffer(packed or b"", ">i8,>i4,>f4")
            rarity[term] = self._bm25.rarity(min(len(rows), len(self)))
            digests.append(rows["f0"].astype(np.int64))
            counts, lengths = rows["f2"].astype(np.int64), rows["f1"].astype(np.int64)
            scores.append(rarity[term] * self._bm25.saturated(counts, lengths))
        distinct, places = np.unique(np.concatenate(digests), return_inverse=True)
        return distinct, np.bincount(places, np.concatenate(scores)).astype(np.float64), rarity

    def nearest(self, vector: Floats, count: int) -> list[int]:
        size = len(vector)
        nearest = (
            "SELECT digest FROM assistant_search "
            f"WHERE project_id = %s AND vector_dims(embedding) = {size} "
            "ORDER BY {} <#> %s::halfvec LIMIT %s"
        )
        parameters = self._project, vector_text(vector), count
        rows = []
        if len(self) > EXACT_UP_TO and size in INDEXED_DIMENSIONS:
            with transaction.atomic():
                # Just after an ingest, the planner's statistics may not know the project's size.
                fetch(
                    "SELECT set_config('enable_sort', 'off', true), "
                    "set_config('hnsw.iterative_scan', 'relaxed_order', true), "
                    "set_config('hnsw.ef_search', %s, true)",
                    str(EF_SEARCH),
                )
                rows = fetch(nearest.format(f"embedding::halfvec({size})"), *parameters)
        if len(rows) < count:  # The walk can give up among other projects' passages.
            rows = fetch(nearest.format("embedding"), *parameters)
        return [digest for (digest,) in rows]

    def _load(self, digests: list[int]) -> PassageArrays:
        rows = fetch(
            """SELECT first.id, vector, terms FROM unnest(%s::bigint[]) AS wanted (digest),
            LATERAL (
                SELECT p.id, vector, terms, name, start
                FROM assistant_passage p JOIN assistant_document d ON d.id = p.document_id
                WHERE p.digest = wanted.digest AND d.project_id = %s AND d.status = 'ready'
                ORDER BY name, start, p.id LIMIT 1
            ) first ORDER BY name, start, first.id""",
            sorted(set(map(int, digests))),
            self._project,
        )
        return PassageArrays(rows)
