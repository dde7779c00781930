"""From a question to a draft: search, rerank, read, cite, and gather the evidence."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from assistant.answering.conflicts import find_rivals
from assistant.answering.evidence import SIGNALS as SIGNALS
from assistant.answering.evidence import answer_evidence, search_evidence
from assistant.answering.index import Index
from assistant.answering.language import detect_language
from assistant.answering.passages import with_heading
from assistant.answering.questions import kind_of
from assistant.answering.reading import Answer, read_passage
from assistant.answering.records import Draft, Passage, Retrieved, Rival, Veto
from assistant.answering.settings import PipelineSettings
from assistant.answering.terms import search_terms
from assistant.encoders.encoder import load_encoder
from assistant.encoders.tasks import embed, relevance
from calibration.decoding import clean
from calibration.limits import check_limit

# A passage this far behind the best seldom wins, so the next model's time is not spent on it.
SEARCH_GAP = 3.0
RERANK_GAP = 3.0
MIN_RERANKED = 2
# What a point of the reranker's logit is worth beside a point of the reader's.
RELEVANCE_WEIGHT = 1.0

Fetch = Callable[[list[int]], list[Passage]]


def write_draft(
    question: str,
    index: Index,
    fetch: Fetch,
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
    stated = language.lower() if language else None
    language = stated or detect_language(question, settings.languages)
    terms = search_terms(question)
    if not len(index):
        return Draft(reason="no_documents", language=language)
    if not terms:
        return Draft(reason="empty_question", language=language)

    embedder = load_encoder(settings.embedding_model, "embedding", settings.precision)
    found = index.search(
        embed(embedder, question),
        terms,
        keyword_weight=settings.keyword_weight,
        limit=settings.rerank_depth,
    )
    passages = {passage.id: passage for passage in fetch([hit.passage_id for hit in found])}
    found = [hit for hit in found if hit.passage_id in passages]
    reranker = load_encoder(settings.reranker_model, "classifier", settings.precision)
    judge = cache(partial(relevance, reranker, question))
    ranked = _rerank(found[: settings.rerank_depth], passages, judge)
    readings = _read(question, ranked, settings)
    scores = {passage.id: score for passage, score in ranked}
    retrievals = [
        hit.model_copy(
            update={"rerank": scores.get(hit.passage_id), "read": hit.passage_id in readings}
        )
        for hit in found
    ]
    choices = sorted((spans[0] for spans in readings.values() if spans), key=_merit, reverse=True)
    if not choices:
        return Draft(reason="no_answer_found", retrievals=retrievals, language=language)

    best, kind = choices[0], kind_of(question)
    rivals = []
    if settings.veto_conflicting_sources:
        rivals = find_rivals(best, choices[1:], terms, kind, cache(partial(embed, embedder)))
    source_language = detect_language(best.passage.text, settings.languages)
    if not stated and set(terms) <= set(search_terms(best.passage.text)):
        language = source_language  # Names and borrowed words that the source itself uses.
    vetoes: list[Veto] = []
    if settings.veto_uncovered_language and {language, source_language} - set(settings.languages):
        vetoes.append("uncovered_language")
    if rivals:
        vetoes.append("conflicting_sources")
    _HOOK(locals())
    return Draft(
        text=best.text if kind == "fact" else best.quote,
        citations=[answer.citation() for answer in (best, *rivals)],
        evidence=search_evidence(best, retrievals, passages)
        | answer_evidence(question, kind, best, readings, index, judge),
        retrievals=retrievals,
        language=language,
        source_language=source_language,
        vetoes=vetoes,
        rivals=[
            Rival(text=rival.text if kind == "fact" else rival.quote, citation=rival.citation())
            for rival in rivals
        ],
    )


def _HOOK(x):
    pass


def _rerank(
    found: Sequence[Retrieved], passages: dict[int, Passage], judge: Callable[[str], float]
) -> list[tuple[Passage, float]]:
    close = [
        passages[hit.passage_id]
        for place, hit in enumerate(found)
        if place < MIN_RERANKED or found[0].score - hit.score <= SEARCH_GAP
    ]
    scored = [(passage, judge(with_heading(passage.heading, passage.text))) for passage in close]
    return sorted(scored, key=lambda pair: -pair[1])


def _read(
    question: str, ranked: Sequence[tuple[Passage, float]], settings: PipelineSettings
) -> dict[int, list[Answer]]:
    """The spans of each passage worth reading, by its id."""
    reader = load_encoder(settings.reader_model, "reader", settings.precision)
    readings: dict[int, list[Answer]] = {}
    for passage, score in ranked:
        if len(readings) == settings.read_depth or ranked[0][1] - score > RERANK_GAP:
            break
        readings[passage.id] = read_passage(reader, question, passage, score)
    return readings


def _merit(answer: Answer) -> float:
    return answer.lead + RELEVANCE_WEIGHT * answer.relevance
