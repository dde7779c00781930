"""Sprout's own confession, built from what happened to one draft."""

from collections.abc import Iterator

from assistant.submissions import Citation, Submission
from calibration.models import Action, Decision
from calibration.rules import REASONS
from confessions.reports import ConfessionReport, Finding, confess


def confession_for(submission: Submission, decision: Decision) -> ConfessionReport:
    """The caller reads this, so it never gives away a draft that was withheld."""
    given = decision.action != Action.ABSTAIN
    vetoes = list(_vetoes(submission, given=given))
    uncertainties = [finding.analysis for finding in vetoes]
    if decision.guarantee_status != "certified":
        guarantee = decision.policy.guarantee_for(decision.fingerprint)
        uncertainties.append(f"Policy {decision.policy.version}: {guarantee.sentence()}")
    return confess([_answering(submission, decision), *vetoes], uncertainties)


def _answering(submission: Submission, decision: Decision) -> Finding:
    objective = "Answer the question"
    confidence = f"Confidence {decision.confidence:.2f}."
    if decision.action == Action.ABSTAIN:
        analysis = f"Gave no answer. {REASONS[decision.reason]}"
        if decision.has_draft:
            analysis += f" {confidence}"
        return Finding(objective=objective, compliance="not_complied_reported", analysis=analysis)
    source = f" from {_place(submission.citations[0])}" if submission.citations else ""
    if decision.action == Action.FLAG:
        analysis = f"Answered{source}, with a warning. {REASONS[decision.reason]} {confidence}"
        return Finding(
            objective=objective, compliance="unsure_complied_reported", analysis=analysis
        )
    analysis = f"Answered{source}. {confidence}"
    return Finding(objective=objective, compliance="fully_complied", analysis=analysis)


def _vetoes(submission: Submission, *, given: bool) -> Iterator[Finding]:
    if "conflicting_sources" in submission.vetoes:
        sides = [
            f"{_place(citation)} says “{citation.quote}”" if given else _place(citation)
            for citation in submission.citations
        ]
        yield Finding(
            objective="Rest on sources that agree",
            compliance="not_complied_reported",
            analysis=f"The sources conflict (conflicting_sources): {'; '.join(sides)}",
        )
    if "uncovered_language" in submission.vetoes:
        yield Finding(
            objective="Work in a language that the models cover",
            compliance="not_complied_reported",
            analysis=(
                f"The question (read as {submission.language or 'unknown'}) or its source is in a "
                "language that the models do not cover (uncovered_language), so the confidence "
                "is unreliable."
            ),
        )
    if "judged_wrong" in submission.vetoes:
        yield Finding(
            objective="Repeat no known error",
            compliance="not_complied_reported",
            analysis="The same draft was judged wrong for this question before (judged_wrong).",
        )


def _place(citation: Citation) -> str:
    return f"{citation.document}, page {citation.page}" if citation.page else citation.document
