"""The `fast` checker: word overlap, and a small model whose time goes where it matters most."""

from collections.abc import Sequence
from statistics import fmean

from assistant.claims.encoders import Encoders, Inference
from assistant.claims.findings import SURE, Finding, Signals, brevity, conflicts, log_odds
from assistant.claims.overlap import overlap_signals
from assistant.claims.questions import make_probe
from assistant.claims.sources import Sentence, Sources, joined
from assistant.claims.statements import Statement
from assistant.claims.words import content, plain_figures, read_words

# Characters that the models may read for one answer. A very long one gets more, up to a point.
BUDGET = 1500
BUDGET_PER_CLAIM = 100
MAX_BUDGET = 20_000
MIN_CHARGE = 40  # Even the shortest input takes about this long.
MAX_PROBES = 1
SECOND_LOOKS = 2
ENTAILED = 0.8
BRIEF_WORDS, LONG_WORDS = 15, 35


class _Budget:
    def __init__(self, chars: int) -> None:
        self.left = chars
        self.spent = False

    def allows(self, *texts: str) -> bool:
        """Charge for `texts` if they fit. The first always do."""
        cost = max(sum(map(len, texts)), MIN_CHARGE)
        if self.spent and cost > self.left:
            return False
        self.left, self.spent = self.left - cost, True
        return True


def examine(
    question: str, statements: Sequence[Statement], sources: Sources, encoders: Encoders
) -> tuple[list[Finding], Signals]:
    """A finding for each statement, in order. The sources must hold a sentence."""
    asked = {word.term for word in read_words(question)}
    findings = []
    for statement in statements:
        found = sources.search(statement)
        overlap = overlap_signals(statement, found, sources, asked)
        findings.append(Finding(statement, found, overlap, found.cover))
    budget = _Budget(min(max(BUDGET, BUDGET_PER_CLAIM * len(findings)), MAX_BUDGET))
    doubtful = sorted(findings, key=_doubt, reverse=True)
    probes = 0
    for finding in doubtful:
        _infer(finding, finding.found.cover, question, encoders, budget)
        if finding.inference and probes < MAX_PROBES:
            probes += _probe(finding, question, encoders, budget)
    for finding in doubtful:
        for sentence in _second_looks(finding):
            if finding.inference and finding.inference.entailment < ENTAILED:
                _infer(finding, [sentence], question, encoders, budget)
    return findings, _gather_signals(findings)


def _doubt(finding: Finding) -> float:
    """Clashes come first, since only the model can confirm them; then what is least covered."""
    overlap = finding.overlap
    clashes = overlap["number_clash"] + overlap["negation_clash"]
    strays = overlap["stray_number"] + overlap["stray_name"]
    return 2 * clashes + strays / 2 + overlap["outside_cover"] + overlap["new_words"] / 4


def _second_looks(finding: Finding) -> list[Sentence]:
    """Single sentences, since the model is easily distracted by a premise's other matter."""
    cover, others = finding.found.cover, finding.found.others
    terms = {word.term for word in content(finding.statement.words)}
    if terms & cover[0].terms:
        others = [other for other in others if 3 * len(terms & other.terms) >= len(terms)]
    return ([cover[0], *others] if len(cover) > 1 else others)[:SECOND_LOOKS]


def _infer(
    finding: Finding, sentences: list[Sentence], question: str, encoders: Encoders, budget: _Budget
) -> None:
    statement = finding.statement
    claim = statement.text
    if statement.form == "phrase":
        claim = f"{question.rstrip('?')}? {claim}"
    premise, hypothesis = plain_figures(joined(sentences)), plain_figures(claim)
    if not budget.allows(premise, hypothesis):
        return
    inference = encoders.infer(premise, hypothesis)
    if statement.form == "no":
        inference = Inference(inference.contradiction, inference.entailment)
    # The model sees contradiction in unrelated text, so a second look cannot vouch for "no".
    better = statement.form != "no" and inference.entailment >= ENTAILED
    if finding.inference is None or better:
        finding.inference, finding.premise = inference, sentences


def _probe(finding: Finding, question: str, encoders: Encoders, budget: _Budget) -> bool:
    probe = make_probe(finding.statement, finding.found, question)
    if probe is None or not budget.allows(probe.question, probe.context):
        return False
    finding.ask_reader(probe, encoders)
    return True


def _gather_signals(findings: Sequence[Finding]) -> Signals:
    inferences = [finding.inference for finding in findings if finding.inference]
    answer = {
        "entailment_lead": fmean(log_odds(e / (e + c)) if e + c else 0 for e, c in inferences),
        "any_stray_number": max(finding.overlap["stray_number"] for finding in findings),
        "longest_new_run": max(finding.overlap["new_run"] for finding in findings),
    }
    claims = [_claim_signals(finding) for finding in findings]
    return Signals(claims, answer, brevity(findings, BRIEF_WORDS, LONG_WORDS))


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
