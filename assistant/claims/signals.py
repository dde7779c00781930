"""Turn findings into the numbers that the fitted models read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from assistant.claims.entailment import Finding
from assistant.claims.sources import Sources
from assistant.claims.words import content

SURE = 0.9
# An answer counts as wholly brief up to the first number of words, and as long from the second.
BRIEF_WORDS, LONG_WORDS = 15, 35
_EDGE = 0.002


@dataclass(frozen=True)
class Signals:
    claims: list[dict[str, float]]
    answer: dict[str, float]
    brevity: float  # From 0 for a long answer to 1 for a brief one.


def gather_signals(findings: Sequence[Finding]) -> Signals:
    inferences = [finding.inference for finding in findings if finding.inference]
    answer = {
        "entailment_lead": fmean(log_odds(e / (e + c)) if e + c else 0 for e, c in inferences),
        "any_stray_number": max(finding.overlap["stray_number"] for finding in findings),
        "longest_new_run": max(finding.overlap["new_run"] for finding in findings),
    }
    words = sum(len(finding.statement.words) for finding in findings)
    brevity = min(max((LONG_WORDS - words) / (LONG_WORDS - BRIEF_WORDS), 0), 1)
    return Signals([_claim_signals(finding) for finding in findings], answer, brevity)


def conflicts(finding: Finding) -> bool:
    """Whether a sentence on the same matter says otherwise, by the model and by a second sign.

    The model alone will not do: it also sees contradiction between unrelated sentences.
    """
    overlap, form = finding.overlap, finding.statement.form
    contradiction = finding.inference.contradiction if finding.inference else 0.0
    reader_differs = bool(finding.reply and finding.reply.probability > SURE and not finding.agrees)
    if form == "phrase":
        return reader_differs and contradiction > 0.5
    if contradiction < SURE:
        return False
    terms = {word.term for word in content(finding.statement.words)}
    absent = len(terms - finding.found.cover[0].terms)
    if overlap["negation_clash"] and absent <= len(terms) / 5:
        return True
    if form != "sentence":
        return False
    if overlap["number_clash"]:
        return absent - 1 <= len(terms) / 4  # The number itself is bound to be absent.
    return reader_differs and absent <= len(terms) / 4


def source_overlap(findings: Sequence[Finding], sources: Sources) -> float:
    terms = {word.term for finding in findings for word in content(finding.statement.words)}
    return sum(term in sources for term in terms) / len(terms) if terms else 0.0


def log_odds(probability: float) -> float:
    held = min(max(probability, _EDGE), 1 - _EDGE)
    return math.log(held / (1 - held))


def _claim_signals(finding: Finding) -> dict[str, float]:
    """Signals that do not apply to a claim are left out, and the models treat them as missing."""
    overlap, form = finding.overlap, finding.statement.form
    signals = overlap | {"conflict": float(conflicts(finding))}
    signals["empty"] = float(not content(finding.statement.words))
    if finding.inference:
        entailment, contradiction = finding.inference
        signals["entailment"] = log_odds(entailment)
        signals["contradiction"] = log_odds(contradiction)
        signals["unentailed_words"] = overlap["new_words"] * (1 - entailment)
        signals["unentailed_negation"] = overlap["negation_clash"] * (1 - entailment)
        signals["opposed"] = float(contradiction > SURE and overlap["outside_best"] <= 1 / 3)
    if finding.reply and form == "phrase":
        signals["reader_agrees"] = float(finding.agrees)
        signals["reader_lead"] = finding.reply.probability * (1 if finding.agrees else -1)
    differs = finding.reply and form != "phrase" and not finding.agrees
    signals["reader_differs"] = finding.reply.probability if finding.reply and differs else 0.0
    if form in ("yes", "no"):
        signals["question_uncovered"] = float(overlap["outside_cover"] > 0)
        signals["polarity_clash"] = overlap["negation_clash"]
    return signals
