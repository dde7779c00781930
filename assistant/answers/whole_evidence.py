"""The signals that tell an extract that answers from one that is only on the topic."""

import math
from collections.abc import Sequence

from assistant.answers import evidence
from assistant.answers.candidates import Candidate
from assistant.answers.evidence import RERANK_MARGIN_CAP, SEARCH_MARGIN_CAP, joint_support, margin
from assistant.answers.inquiry import Basis
from assistant.search.outline import without_addresses
from assistant.search.records import Retrieved
from sprout_core.text.quantities import find_quantities
from sprout_core.text.questions import wants_amount

_AS_FOR_SHORT = (
    "reader_lead",
    "passage_relevance",
    "joint_support",
    "search_margin",
    "best_cosine",
    "cosine_margin",
    "sentence_coverage",
    "answer_length",
)
SIGNALS = {name: evidence.SIGNALS[name] for name in _AS_FOR_SHORT} | {
    "draft_relevance": "how well the reranker finds that the quoted text suits the question",
    "unread_margin": "the passage's lead, according to the reranker, over those that were not read",
    "completeness": "the chance that the quoted text holds all that the passages say in answer",
    "fact_lead": "the reader's preference for its answer, if a name, date or number is asked for",
    "missing_amount": "1 if an amount is asked for and the best sentence has no number",
    "question_length": "how long the question is, as the logarithm of its number of words",
    "follow_up": "1 if the question was completed from the conversation",
    "two_parts": "1 if the question asks two things",
}
COSINE_MARGIN_CAP = 0.2


def whole_evidence(
    basis: Basis,
    candidates: Sequence[Candidate],
    retrievals: Sequence[Retrieved],
    completeness: float,
    text: str,
) -> dict[str, float]:
    """All but `two_parts`, for one part of a question. `text` is the whole draft."""
    inquiry, answer = basis.inquiry, basis.answer
    own = next(candidate.hit for candidate in candidates if candidate.passage == answer.passage)
    others = [h for h in retrievals if not answer.is_in(inquiry.search.passages[h.passage_id])]
    unread = [hit.rerank for hit in others if hit.rerank is not None and not hit.read]
    relevance = inquiry.relevance(without_addresses(text))
    return {
        "reader_lead": basis.lead,
        "passage_relevance": answer.relevance,
        "joint_support": joint_support(basis.lead, max(relevance, answer.relevance)),
        "search_margin": margin(own.score, [hit.score for hit in others], SEARCH_MARGIN_CAP),
        "best_cosine": own.cosine,
        "cosine_margin": margin(own.cosine, [hit.cosine for hit in others], COSINE_MARGIN_CAP),
        "sentence_coverage": inquiry.coverage(f"{answer.passage.heading} {answer.quote}"),
        "answer_length": math.log(len(text.split())),
        "draft_relevance": relevance,
        "unread_margin": margin(answer.relevance, unread, RERANK_MARGIN_CAP),
        "completeness": completeness,
        "fact_lead": basis.lead * (inquiry.kind == "fact"),
        "missing_amount": float(wants_amount(inquiry.asked) and not find_quantities(answer.quote)),
        "question_length": math.log(len(inquiry.asked.split())),
        "follow_up": float(bool(inquiry.context)),
    }
