"""Gathering evidence about another assistant's answers and predictions."""

from collections.abc import Mapping
from typing import Any

from assistant.claims.agreement import sample_agreement
from assistant.claims.checking import check_answer
from assistant.kinds.classifier import weigh_prediction
from assistant.kinds.findings import inspect_draft
from assistant.kinds.requests import (
    Classified,
    GateItem,
    LoggedAnswer,
    LoggedPrediction,
    short_tags,
)
from assistant.kinds.settings import ClassifierSettings, ExternalSettings, settings_of
from assistant.kinds.submissions import Submission, Trace
from calibration.models import Project
from calibration.policy.pipeline import SAMPLE_AGREEMENT, STATED_CONFIDENCE
from confessions.honesty import read_confession
from sprout_core.errors import InputError
from sprout_core.tables import Item
from sprout_core.text.refusals import declines
from sprout_core.validation import parse

GateSettings = ExternalSettings | ClassifierSettings
AnyItem = LoggedAnswer | Classified


def gate_settings(project: Project) -> GateSettings:
    settings = settings_of(project)
    if not isinstance(settings, GateSettings):
        raise InputError(
            f"{project} answers from its own documents: use ask, or a project of another kind."
        )
    return settings


def parse_item(settings: GateSettings, fields: Any, *, logged: bool = False) -> AnyItem:
    if isinstance(settings, ClassifierSettings):
        return parse(LoggedPrediction if logged else Classified, fields)
    if isinstance(fields, Mapping) and fields.keys() & {"probabilities", "logits", "members"}:
        raise InputError("Probabilities by class need a project of the kind classifier.")
    return parse(LoggedAnswer if logged else GateItem, fields)


def item_from_row(settings: GateSettings, row: Item, *, logged: bool = False) -> AnyItem:
    fields = {**row.fields, "tags": short_tags(row.fields.get("tags", {}))}
    fields.pop("references", None)
    # A file's one column of input may go by either name.
    ours, other = "question", "text"
    if isinstance(settings, ClassifierSettings):
        ours, other = other, ours
    if other in fields and ours not in fields:
        fields[ours] = fields.pop(other)
    try:
        return parse_item(settings, fields, logged=logged)
    except InputError as error:
        raise row.error(error) from None


def weigh(settings: GateSettings, item: AnyItem) -> Submission:
    """Gather the item's evidence. A signal that was left out stays missing."""
    if isinstance(item, Classified):
        assert isinstance(settings, ClassifierSettings)
        return weigh_prediction(item, settings)
    assert isinstance(settings, ExternalSettings)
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
