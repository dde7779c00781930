"""A `short` answer: rerank, read, and give the span or sentence that the reader marks."""

from collections.abc import Mapping, Sequence

from assistant.answers.evidence import answer_evidence, search_evidence
from assistant.answers.extracts import Extract, cite
from assistant.answers.highlight import is_reversed, widened
from assistant.answers.inquiry import Basis, Inquiry
from assistant.answers.records import Draft
from assistant.answers.spans import Answer, choose
from assistant.search.records import Passage, Retrieved
from sprout_core.text.terms import search_terms

# A passage this far behind the best seldom wins, so the next model's time is not spent on it.
SEARCH_GAP = 3.0
RERANK_GAP = 3.0
MIN_RERANKED = 2


def short_draft(inquiry: Inquiry) -> tuple[Draft, Basis | None]:
    found, passages = inquiry.search.hits, inquiry.search.passages
    scores = _rerank(inquiry, found[: inquiry.settings.rerank_depth], passages)
    readings = _read(inquiry, scores, passages)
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
    inquiry: Inquiry, found: Sequence[Retrieved], passages: Mapping[int, Passage]
) -> dict[int, float]:
    close = [
        passages[hit.passage_id]
        for place, hit in enumerate(found)
        if place < MIN_RERANKED or found[0].score - hit.score <= SEARCH_GAP
    ]
    return {p.id: inquiry.rerank(p) for p in close}


def _read(
    inquiry: Inquiry, scores: Mapping[int, float], passages: Mapping[int, Passage]
) -> dict[int, list[Answer]]:
    """The spans of each passage worth reading, by its id."""
    ranked = sorted(scores, key=lambda number: -scores[number])
    readings: dict[int, list[Answer]] = {}
    for number in ranked[: inquiry.settings.read_depth]:
        if readings and scores[ranked[0]] - scores[number] > RERANK_GAP:
            break
        if spans := inquiry.read(passages[number], scores[number]):
            readings[number] = spans
    return readings
