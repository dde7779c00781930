"""The kind of project that gates another assistant's answers."""

from collections.abc import Mapping
from typing import Any

from assistant.claims.checking import check_answer
from assistant.kinds.findings import inspect_draft
from assistant.kinds.registry import ProjectKind
from assistant.kinds.requests import GateItem, LoggedAnswer
from assistant.kinds.settings import ExternalSettings
from assistant.kinds.submissions import Submission, Trace
from calibration.models import Project
from calibration.policy.pipeline import SAMPLE_AGREEMENT, STATED_CONFIDENCE
from confessions.honesty import read_confession
from sprout_core.errors import InputError
from sprout_core.text.agreement import sample_agreement
from sprout_core.text.refusals import declines
from sprout_core.validation import parse


class ExternalKind(ProjectKind):
    settings_class = ExternalSettings
    description = "External: your app sends its own answers"
    input_field = "question"
    input_hint = "one of your assistant's answers"

    def parse(self, fields: Any, *, logged: bool = False) -> LoggedAnswer:
        if isinstance(fields, Mapping) and fields.keys() & {"probabilities", "logits", "members"}:
            raise InputError("Probabilities by class need a project of the kind classifier.")
        return parse(LoggedAnswer if logged else GateItem, fields)

    def gather_evidence(
        self, project: Project, settings: ExternalSettings, request: LoggedAnswer
    ) -> Submission:
        return _answer_evidence(request, settings)


def _answer_evidence(item: LoggedAnswer, settings: ExternalSettings) -> Submission:
    question, answer = item.question, item.answer
    details: dict[str, Any] = {} if item.sources is None else {"sources": item.sources}
    details |= {name: sent for name in ("samples", "instructions") if (sent := getattr(item, name))}
    submission = Submission(
        question=question,
        evidence={} if item.confidence is None else {STATED_CONFIDENCE: item.confidence},
        words=len(question.split()),
        details=details,
        own_confession=read_confession(item.confession) if item.confession else None,
        **item.context(),
    )
    if answer is None:
        return submission

    evidence, trace = dict(submission.evidence), None
    if item.trace.strip():
        trace = Trace.scored(item.trace, answer, question, settings)
        if trace.match is not None and trace.epistemic is not None:
            evidence |= {"trace_match": trace.match, "trace_epistemic": trace.epistemic}
    if declines(answer):
        details |= {"declined": answer}
        return submission.changed(no_draft="declined", trace=trace, details=details)
    if item.samples:
        evidence[SAMPLE_AGREEMENT] = sample_agreement(question, answer, item.samples)
    if item.sources is not None:
        check = check_answer(question, answer, item.sources, settings)
        evidence |= check.evidence
        vetoes = ["contradicted_claim"] * check.contradicted
        submission = submission.changed(claims=check.claims, vetoes=vetoes)
    findings, unchecked = inspect_draft(
        question, answer, claims=submission.claims, instructions=item.instructions
    )
    return submission.changed(
        draft=answer, evidence=evidence, trace=trace, findings=findings, unchecked=unchecked
    )
