"""From an answer and its sources to a finding on each claim, and on the whole."""

from collections.abc import Sequence

from assistant.claims.examining import Finding, examine
from assistant.claims.judges import Judge, ModelJudge
from assistant.claims.records import SIGNALS as SIGNALS
from assistant.claims.records import Claim, ClaimStatus, FactCheck
from assistant.claims.settings import ClaimSettings
from assistant.claims.signals import answer_signals, claim_signals, source_overlap
from assistant.claims.sources import Sources
from assistant.claims.statements import Statement, find_statements
from assistant.claims.weights import Weights, load_weights
from calibration.decoding import clean
from calibration.limits import check_limit

CONTRADICTED = 0.9


def check_answer(
    question: str, answer: str, sources: Sequence[str], settings: ClaimSettings
) -> FactCheck:
    """Whether `sources` support `answer`. The question gives context, and is never evidence."""
    return check_with(question, answer, sources, ModelJudge(settings), load_weights())


def check_sizes(question: str, answer: str, sources: Sequence[str]) -> None:
    check_limit("max_question_chars", len(question), "The question")
    check_limit("max_item_chars", len(answer), "The answer")
    check_limit("max_item_chars", sum(map(len, sources)), "The sources' text")


def check_with(
    question: str, answer: str, sources: Sequence[str], judge: Judge, weights: Weights
) -> FactCheck:
    check_sizes(question, answer, sources)
    question = " ".join(clean(question).split())
    statements = find_statements(question, clean(answer))
    if not statements:
        return FactCheck(status="not_applicable")
    index = Sources([clean(source) for source in sources])
    if not index.sentences:
        return _unsourced(answer, statements)

    findings = examine(question, statements, index, judge)
    rows = [claim_signals(finding, len(findings), index) for finding in findings]
    supports = weights.claim.predict(rows).tolist()
    whole = weights.answer.predict([answer_signals(findings, supports, index)])[0]
    support = min(float(whole), *supports)  # All of them cannot be likelier than one.
    # Small doubts can add up to an unsupported answer; the weakest claim then carries the mark.
    weakest = min(supports) if support < weights.threshold else None
    claims = [
        _claim(answer, sources, finding, own, own >= weights.threshold and own != weakest)
        for finding, own in zip(findings, supports, strict=True)
    ]
    evidence = {
        "support": support,
        "supported_claims": sum(claim.status == "supported" for claim in claims) / len(claims),
        "source_overlap": source_overlap(findings, index),
        "entailment": min(f.inference.entailment for f in findings if f.inference),
        "contradiction": max(f.inference.contradiction for f in findings if f.inference),
    }
    return FactCheck(
        status="supported" if weakest is None else "unsupported",
        support=support,
        claims=claims,
        evidence=evidence,
    )


def _unsourced(answer: str, statements: Sequence[Statement]) -> FactCheck:
    claims = [
        Claim(text=answer[s.start : s.end], start=s.start, end=s.end, status="not_found", support=0)
        for s in statements
    ]
    evidence = dict.fromkeys(SIGNALS, 0.0)
    return FactCheck(status="unsupported", support=0.0, claims=claims, evidence=evidence)


def _claim(
    answer: str, sources: Sequence[str], finding: Finding, support: float, supported: bool
) -> Claim:
    start, end = finding.statement.start, finding.statement.end
    status: ClaimStatus = "supported"
    if not supported:
        clash = finding.overlap["number_clash"] or finding.overlap["negation_clash"]
        sure = finding.inference and finding.inference.contradiction >= CONTRADICTED
        status = "contradicted" if clash and sure else "not_found"
    best = finding.premise[0]
    return Claim(
        text=answer[start:end],
        start=start,
        end=end,
        status=status,
        support=support,
        quote=sources[best.source][best.start : best.end],
        source=best.source,
        source_start=best.start,
        source_end=best.end,
    )
