"""Turn findings into the numbers that the fitted models read."""

import math
from collections.abc import Sequence

from assistant.claims.examining import Finding
from assistant.claims.sources import Sources
from assistant.claims.words import content


def claim_signals(finding: Finding, claims: int, sources: Sources) -> dict[str, float]:
    overlap = finding.overlap
    signals = overlap | {"claims": math.log(claims), "sentences": math.log(len(sources.sentences))}
    if finding.inference:
        signals["entailment"], signals["contradiction"] = finding.inference
    if finding.reply:
        signals["reader_agrees"] = finding.reply.probability * finding.agreement
        signals["reader_differs"] = finding.reply.probability * (1 - finding.agreement)
    return signals


def answer_signals(
    findings: Sequence[Finding], supports: Sequence[float], sources: Sources
) -> dict[str, float]:
    return {
        "weakest": min(supports),
        "joint": math.prod(supports),
        "source_overlap": source_overlap(findings, sources),
    }


def source_overlap(findings: Sequence[Finding], sources: Sources) -> float:
    terms = {word.term for finding in findings for word in content(finding.statement.words)}
    return sum(term in sources for term in terms) / len(terms) if terms else 0.0
