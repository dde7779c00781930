"""A `short` answer: rerank, read, and give the span or sentence that the reader marks."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from assistant.answers.evidence import answer_evidence, search_evidence
from assistant.answers.extracts import Extract, cite
from assistant.answers.highlight import is_reversed, widened
from assistant.answers.inquiry import Basis, Inquiry
from assistant.answers.records import Draft
from assistant.answers.spans import Answer, choose, coverage
from assistant.search.records import Passage, Retrieved
from sprout_core.text.terms import search_terms

# A passage this far behind the best in the search seldom wins.
SEARCH_GAP = 3.0
LOGITS_PER_SEARCH_SCORE = 3.0


@dataclass(frozen=True)
class Cascade:
    """When the next passage is not worth a model's time."""

    min_reranked: int
    rerank_gap: float  # One further behind the best is not read.
    safe_relevance: float = math.inf  # The reranker's logit, plus the lead in the search.
    safe_lead: float = math.inf  # The reader's.
    excerpt_coverage: float = 0  # Of the best sentence's share of the question's words.


FULL = Cascade(min_reranked=2, rerank_gap=3)
EARLY_EXIT = Cascade(
    min_reranked=1, rerank_gap=1, safe_relevance=12, safe_lead=0, excerpt_coverage=0.6
)


def short_draft(inquiry: Inquiry) -> tuple[Draft, Basis | None]:
    found, passages = inquiry.search.hits, inquiry.search.passages
    cascade = EARLY_EXIT if inquiry.settings.early_exit else FULL
    scores = _rerank(inquiry, found[: inquiry.settings.rerank_depth], passages, cascade)
    readings = _read(inquiry, scores, passages, cascade)
    retrievals = [
        hit.model_copy(
            update={"rerank": scores.get(hit.passage_id), "read": hit.passage_id in readings}
        )
        for hit in found
    ]
    if not readings:
        return Draft(reason="no_answer_found", retrievals=retrievals), None

    words = search_terms(inquiry.question, joined=False) or inquiry.terms
    rarity = {term: inquiry.search.rarity[term] for term in words}
    choice = choose(list(readings.values()), rarity)
    best = choice.answer
    citations = [best.citation()]
    highlight = widened(best).text if inquiry.kind == "fact" else None
    section = inquiry.corpus.outline(best.passage).section_at(citations[0].start)
    if is_reversed(best, section, inquiry.asked if highlight else ""):
        units = section.units_in(citations[0].start, citations[0].end)
        citations, highlight = cite([Extract(best.passage, section, units[0], units[-1])]), None
    draft = Draft(
        text=highlight or "\n\n".join(citation.quote for citation in citations),
        highlight=highlight,
        citations=citations,
        evidence=search_evidence(choice, retrievals, passages)
        | answer_evidence(inquiry.question, choice, rarity, inquiry.relevance(best.quote)),
        retrievals=retrievals,
    )
    return draft, Basis(inquiry, best, choice.lead)


def _rerank(
    inquiry: Inquiry, found: Sequence[Retrieved], passages: Mapping[int, Passage], cascade: Cascade
) -> dict[int, float]:
    scores: dict[int, float] = {}
    for hit in found:
        gap = found[0].score - hit.score
        if len(scores) >= cascade.min_reranked and (
            gap > SEARCH_GAP
            or max(scores.values()) + LOGITS_PER_SEARCH_SCORE * gap >= cascade.safe_relevance
        ):
            break
        scores[hit.passage_id] = inquiry.rerank(passages[hit.passage_id])
    return scores


def _read(
    inquiry: Inquiry, scores: Mapping[int, float], passages: Mapping[int, Passage], cascade: Cascade
) -> dict[int, list[Answer]]:
    """The spans of each passage worth reading, by its id."""
    ranked = sorted(scores, key=lambda number: -scores[number])
    readings: dict[int, list[Answer]] = {}
    for number in ranked[: inquiry.settings.read_depth]:
        if readings and (
            scores[ranked[0]] - scores[number] > cascade.rerank_gap
            or max(spans[0].lead for spans in readings.values()) >= cascade.safe_lead
        ):
            break
        if spans := _read_excerpt(inquiry, passages[number], scores[number], cascade):
            readings[number] = spans
    return readings


def _read_excerpt(
    inquiry: Inquiry, passage: Passage, score: float, cascade: Cascade
) -> list[Answer]:
    """Read from the first sentence that is near the question to the last, and one more each way."""
    if not (cascade.excerpt_coverage and passage.sentences):
        return inquiry.read(passage, score)
    held = [coverage(passage.text[a:b], inquiry.search.rarity) for a, b in passage.sentences]
    least = cascade.excerpt_coverage * max(held)
    near = [place for place, share in enumerate(held) if share >= least]
    kept = passage.sentences[max(near[0] - 1, 0) : near[-1] + 2]
    start, end = kept[0][0], kept[-1][1]
    sentences = [(a - start, b - start) for a, b in kept]
    excerpt = passage.model_copy(update={"text": passage.text[start:end], "sentences": sentences})
    return [
        replace(span, passage=passage, start=span.start + start, end=span.end + start)
        for span in inquiry.read(excerpt, score)
    ]
