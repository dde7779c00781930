"""Replacing the reader's draft with an LLM's, whose claims are then checked and cited."""

import logging
from collections.abc import Sequence

from assistant.answers import records
from assistant.answers.default_fit import load_default_fit
from assistant.answers.prompts import compose
from assistant.backends.chat import GeneratorError
from assistant.claims.checking import check_answer
from assistant.claims.records import Claim
from assistant.kinds.findings import inspect_draft
from assistant.kinds.settings import READER_BACKING, DocumentsSettings
from assistant.kinds.submissions import Citation, Submission
from assistant.search.library import fetch_passages, locate
from assistant.search.records import Passage
from calibration.policy.pipeline import SAMPLE_AGREEMENT
from confessions.honesty import read_confession
from sprout_core.text.agreement import agree, sample_agreement
from sprout_core.text.refusals import declines

logger = logging.getLogger(__name__)


def write_answer(read: Submission, settings: DocumentsSettings) -> Submission:
    """The LLM's answer to the question that `read` answers; `read` itself, vetoed, on a fault."""
    question = read.details.get("searched", read.question)
    default = load_default_fit(settings.preset).calibrator
    reader_confidence = float(default.predict([read.evidence])[0])
    # Those that were read come first, so that the LLM sees both sides of any conflict.
    best = sorted(read.retrievals, key=lambda hit: (not hit.read, hit.rerank is None, hit.rank))
    passages = fetch_passages([hit.passage_id for hit in best[: settings.generator_passages]])
    try:
        writing = compose(settings, question, [f"{p.heading}\n{p.text}".strip() for p in passages])
    except GeneratorError as error:
        logger.warning("The generator at %s failed: %s.", settings.generator_url, error)
        return read.changed(
            evidence=read.evidence | {READER_BACKING: reader_confidence},
            vetoes=[*read.vetoes, "fallback"],
            details=read.details | {"fallback": str(error)},
        )

    read, answer = read.changed(reported_model=writing.model), writing.answer
    details = read.details | {"reader_draft": read.draft, "samples": writing.samples}
    own = read_confession(writing.confession) if writing.confession else None
    if declines(answer):
        return read.changed(
            draft=None,
            no_draft="declined",
            highlight=None,
            citations=[],
            findings=[],
            own_confession=own,
            details=details | {"declined": answer},
        )

    check = check_answer(question, answer, [passage.text for passage in passages], settings)
    citations = locate(_quoted(check.claims, passages))
    agrees = _agrees_with_reader(read, answer, citations)
    evidence = read.evidence | check.evidence
    evidence["reader_agreement"] = float(agrees)
    evidence[READER_BACKING] = min(reader_confidence, 1 if agrees else 1 - reader_confidence)
    if writing.samples:
        evidence[SAMPLE_AGREEMENT] = sample_agreement(question, answer, writing.samples)
    if "conflicting_sources" in read.vetoes:
        citations = list(dict.fromkeys([*citations, *read.citations]))
    findings, unchecked = inspect_draft(
        question, answer, claims=check.claims, instructions=[settings.generator_instructions]
    )
    return read.changed(
        draft=answer,
        highlight=None,
        evidence=evidence,
        vetoes=read.vetoes + ["contradicted_claim"] * check.contradicted,
        citations=citations,
        claims=check.claims,
        findings=findings,
        unchecked=unchecked,
        own_confession=own,
        details=details | {"sources": [passage.text for passage in passages]},
    )


def _quoted(claims: Sequence[Claim], passages: Sequence[Passage]) -> list[records.Citation]:
    """The sentences that support or contradict a claim, once each."""
    found = []
    for claim in claims:
        if claim.status != "not_found" and claim.quote and claim.source is not None:
            passage = passages[claim.source]
            start = passage.start + (claim.source_start or 0)
            found.append(
                records.Citation(
                    passage_id=passage.id,
                    document=passage.document,
                    start=start,
                    end=start + len(claim.quote),
                    quote=claim.quote,
                )
            )
    return list(dict.fromkeys(found))


def _agrees_with_reader(read: Submission, answer: str, citations: Sequence[Citation]) -> bool:
    if read.highlight:
        return agree(read.question, answer, read.highlight)
    # The reader's draft is then whole sentences, so it is enough that the answer rests on them.
    return any(
        cited.document == proof.document and cited.start < proof.end and proof.start < cited.end
        for proof in read.citations
        if proof.quote in (read.draft or "")
        for cited in citations
    )
