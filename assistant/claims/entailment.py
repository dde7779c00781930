"""Gather what is known about each claim, spending the models' time where it matters most."""

from collections.abc import Sequence
from dataclasses import dataclass

from assistant.claims.judges import Inference, Judge, Reply
from assistant.claims.overlap import overlap_signals
from assistant.claims.questions import make_probe
from assistant.claims.sources import Found, Sentence, Sources, joined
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


@dataclass
class Finding:
    statement: Statement
    found: Found
    overlap: dict[str, float]
    premise: list[Sentence]  # The evidence, with its best sentence first.
    inference: Inference | None = None
    reply: Reply | None = None
    agrees: bool = False  # Whether the reply is the claim's own answer.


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
    question: str, statements: Sequence[Statement], sources: Sources, judge: Judge
) -> list[Finding]:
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
        _infer(finding, finding.found.cover, question, judge, budget)
        if finding.inference and probes < MAX_PROBES:
            probes += _probe(finding, question, judge, budget)
    for finding in doubtful:
        for sentence in _second_looks(finding):
            if finding.inference and finding.inference.entailment < ENTAILED:
                _infer(finding, [sentence], question, judge, budget)
    return findings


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
    finding: Finding, sentences: list[Sentence], question: str, judge: Judge, budget: _Budget
) -> None:
    statement = finding.statement
    claim = statement.text
    if statement.form == "phrase":
        claim = f"{question.rstrip('?')}? {claim}"
    premise, hypothesis = plain_figures(joined(sentences)), plain_figures(claim)
    if not budget.allows(premise, hypothesis):
        return
    inference = judge.infer(premise, hypothesis)
    if statement.form == "no":
        inference = Inference(inference.contradiction, inference.entailment)
    # The model sees contradiction in unrelated text, so a second look cannot vouch for "no".
    better = statement.form != "no" and inference.entailment >= ENTAILED
    if finding.inference is None or better:
        finding.inference, finding.premise = inference, sentences


def _probe(finding: Finding, question: str, judge: Judge, budget: _Budget) -> bool:
    probe = make_probe(finding.statement, finding.found, question)
    if probe is None or not budget.allows(probe.question, probe.context):
        return False
    finding.reply = judge.ask(probe.question, probe.context)
    finding.agrees = probe.agrees_with(finding.reply)
    if finding.statement.form == "phrase":  # The reader knows best which sentence answers.
        holding = [s for s in probe.sentences if finding.reply.text in joined([s])]
        finding.premise = holding[:1] or finding.premise
    return True
