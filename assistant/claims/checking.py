"""From an answer and its sources to a finding on each claim, and on the whole."""

from collections.abc import Sequence

from assistant.claims.entailment import Finding, examine
from assistant.claims.judges import Judge, ModelJudge
from assistant.claims.records import SIGNALS as SIGNALS
from assistant.claims.records import Claim, ClaimStatus, FactCheck
from assistant.claims.settings import ClaimSettings
from assistant.claims.signals import conflicts, gather_signals, source_overlap
from assistant.claims.sources import Sources
from assistant.claims.statements import Statement, find_statements
from assistant.claims.weights import Weights, load_weights
from sprout_core.limits import check_limit
from sprout_core.strings import clean

# A claim that was not found quotes its closest sentence only if that lacks no more of its words.
MAX_UNQUOTED_SHARE = 0.5


def check_answer(
    question: str, answer: str, sources: Sequence[str], settings: ClaimSettings
) -> FactCheck:
    """Whether `sources` support `answer`. The question gives context, and is never evidence."""
    return check_with(question, answer, sources, ModelJudge(settings), load_weights())


def check_sizes(question: str, answer: str, sources: Sequence[str]) -> None:
    check_limit("max_question_chars", len(question), "The question")
    check_limit("max_item_chars", len(answer), "The answer")
    check_limit("max_item_chars", sum(map(len, sources)), "The text of the sources")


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
        claims = [_unquoted(answer, statement, "not_found", 0.0) for statement in statements]
        evidence = dict.fromkeys(SIGNALS, 0.0)
        return FactCheck(status="unsupported", support=0.0, claims=claims, evidence=evidence)

    findings = examine(question, statements, index, judge)
    support = weights.score(gather_signals(findings))
    # Small doubts can add up to an unsupported answer; the weakest claim then carries the mark.
    weakest = min(support.claims) if support.answer < weights.threshold else None
    claims = [
        _claim(answer, sources, finding, own, supported=own >= weights.threshold and own != weakest)
        for finding, own in zip(findings, support.claims, strict=True)
    ]
    inferences = [finding.inference for finding in findings if finding.inference]
    return FactCheck(
        status="supported" if weakest is None else "unsupported",
        support=support.answer,
        claims=claims,
        evidence={
            "support": support.answer,
            "supported_claims": sum(claim.status == "supported" for claim in claims) / len(claims),
            "source_overlap": source_overlap(findings, index),
            "entailment": min(inference.entailment for inference in inferences),
            "contradiction": max(inference.contradiction for inference in inferences),
        },
    )


def _claim(
    answer: str, sources: Sequence[str], finding: Finding, support: float, *, supported: bool
) -> Claim:
    status: ClaimStatus = (
        "supported" if supported else "contradicted" if conflicts(finding) else "not_found"
    )
    claim = _unquoted(answer, finding.statement, status, support)
    if status == "not_found" and finding.overlap["outside_cover"] > MAX_UNQUOTED_SHARE:
        return claim
    best = finding.premise[0]
    # A quote is one span, so of the other sentences it takes those that adjoin the best.
    run = [
        other
        for other in finding.premise
        if other.source == best.source and max(other.start - best.end, best.start - other.end) < 3
    ]
    start, end = min(s.start for s in run), max(s.end for s in run)
    quote = sources[best.source][start:end]
    return claim.model_copy(
        update={"quote": quote, "source": best.source, "source_start": start, "source_end": end}
    )


def _unquoted(answer: str, statement: Statement, status: ClaimStatus, support: float) -> Claim:
    start, end = statement.start, statement.end
    return Claim(text=answer[start:end], start=start, end=end, status=status, support=support)
