"""From a question to a draft: search, rerank, read, cite, and gather the evidence."""

from collections.abc import Callable, Mapping, Sequence

from assistant.answers.conflicts import find_rivals
from assistant.answers.evidence import SIGNALS as SIGNALS
from assistant.answers.evidence import answer_evidence, search_evidence
from assistant.answers.inquiry import Inquiry
from assistant.answers.records import Draft, Rival, Veto
from assistant.answers.settings import PipelineSettings
from assistant.answers.spans import Answer, choose
from assistant.search.index import Index
from assistant.search.records import Passage, Retrieved
from sprout_core.limits import check_limit
from sprout_core.strings import clean
from sprout_core.text.language import detect_language
from sprout_core.text.sentences import with_heading
from sprout_core.text.terms import search_terms

# A passage this far behind the best seldom wins, so the next model's time is not spent on it.
SEARCH_GAP = 3.0
RERANK_GAP = 3.0
MIN_RERANKED = 2


def write_draft(
    question: str,
    index: Index,
    fetch: Callable[[list[int]], list[Passage]],
    settings: PipelineSettings,
    *,
    language: str | None = None,
) -> Draft:
    """The best answer in `index`, with the evidence for it and any vetoes.

    `fetch` returns passages by id, in any order; it may leave out those that are gone.
    `language` is the question's, if the caller knows it.
    """
    check_limit("max_question_chars", len(question), "The question")
    question = " ".join(clean(question).split())
    inquiry = Inquiry(question, settings)
    asked_in = language.lower() if language else detect_language(question, settings.languages)
    if not len(index):
        return Draft(reason="no_documents", language=asked_in)
    if not inquiry.terms:
        return Draft(reason="empty_question", language=asked_in)

    searched = index.search(
        inquiry.vector(question),
        inquiry.terms,
        keyword_weight=settings.keyword_weight,
        limit=settings.rerank_depth,
    )
    fetched = {passage.id: passage for passage in fetch([hit.passage_id for hit in searched.hits])}
    found = [hit for hit in searched.hits if hit.passage_id in fetched]
    scores = _rerank(inquiry, found[: settings.rerank_depth], fetched)
    readings = _read(inquiry, scores, fetched)
    retrievals = [
        hit.model_copy(
            update={"rerank": scores.get(hit.passage_id), "read": hit.passage_id in readings}
        )
        for hit in found
    ]
    if not readings:
        return Draft(reason="no_answer_found", retrievals=retrievals, language=asked_in)

    words = search_terms(question, joined=False) or inquiry.terms
    rarity = {term: searched.rarity[term] for term in words}
    choice = choose(list(readings.values()), rarity)
    best = choice.answer
    written_in = detect_language(best.passage.text, settings.languages)
    if not language and set(inquiry.terms) <= set(search_terms(best.passage.text)):
        asked_in = written_in  # Names and borrowed words that the source itself uses.
    vetoes: list[Veto] = []
    if settings.veto_uncovered_language and {asked_in, written_in} - set(settings.languages):
        vetoes.append("uncovered_language")
    rivals = []
    if settings.veto_conflicting_sources:
        rivals = find_rivals(inquiry, choice, [fetched[hit.passage_id] for hit in found])
    if rivals:
        vetoes.append("conflicting_sources")
    return Draft(
        text=inquiry.wording(best),
        citations=[answer.citation() for answer in (best, *rivals)],
        evidence=search_evidence(choice, retrievals, fetched)
        | answer_evidence(question, choice, rarity, inquiry.relevance(best.quote)),
        retrievals=retrievals,
        language=asked_in,
        source_language=written_in,
        vetoes=vetoes,
        rivals=[Rival(text=inquiry.wording(rival), citation=rival.citation()) for rival in rivals],
    )


def _rerank(
    inquiry: Inquiry, found: Sequence[Retrieved], passages: Mapping[int, Passage]
) -> dict[int, float]:
    close = [
        passages[hit.passage_id]
        for place, hit in enumerate(found)
        if place < MIN_RERANKED or found[0].score - hit.score <= SEARCH_GAP
    ]
    return {p.id: inquiry.relevance(with_heading(p.heading, p.text)) for p in close}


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
