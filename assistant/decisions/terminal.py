"""Decisions and policies as text for a terminal."""

from collections.abc import Iterator

from assistant.decisions.responses import AuditedDecision, Decision
from calibration.models import Action
from calibration.policy.current import PolicyDetail
from calibration.policy.wording import reason_in_words
from sprout_core.text.wording import threshold


def decision_lines(decision: Decision) -> Iterator[str]:
    yield decision.answer if decision.answer is not None else "No answer."
    yield f"  {_standing(decision)}"
    if decision.reason:
        why = reason_in_words(
            decision.reason, decision.policy, decision.confidence, decision.evidence
        )
        yield f"  {why}"
    if decision.action == Action.ABSTAIN:
        if isinstance(decision, AuditedDecision) and decision.draft:
            yield f"  Withheld draft: {_one_line(decision.draft)}"
        return
    for citation in decision.citations:
        yield f"  {citation.place}: “{_one_line(citation.quote)}”"
    for finding in decision.confession.compliance_analysis if decision.confession else ():
        if finding.compliance.endswith("not_reported"):
            yield f"  {_one_line(finding.analysis)}"


def decision_line(decision: Decision) -> str:
    """One line, whatever the texts hold."""
    question = f"{_one_line(decision.question)} → " if decision.question else ""
    return f"{question}{_one_line(decision.answer or 'No answer.')} [{_standing(decision)}]"


def policy_lines(policy: PolicyDetail) -> Iterator[str]:
    fit = policy.fit
    scale = policy.compares.replace("_", " ")
    yield f"Policy {policy.version} (objective {policy.objective}, by {policy.provenance.actor})"
    yield f"  {policy.guarantee.sentence()}"
    yield f"  Abstains below a confidence of {threshold(policy.abstain_threshold)}."
    if policy.flag_threshold > 1:
        yield "  Flags every answer: no threshold looks good enough."
    else:
        yield f"  Flags below a {scale} of {threshold(policy.flag_threshold)}."
    trained = f"trained on {fit.labels:,} labels" if fit.labels else "the default"
    yield f"  Fit {fit.number}: {fit.method}, {trained}{', pinned' if fit.pinned else ''}."


def _standing(decision: Decision) -> str:
    reason = f" ({decision.reason})" if decision.reason else ""
    return f"{decision.action}{reason}, confidence {decision.confidence:.2f}: {decision.band_label}"


def _one_line(text: str) -> str:
    return " ".join(text.split())
