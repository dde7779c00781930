"""Deciding on another assistant's answers."""

from collections.abc import Mapping
from typing import Any

from assistant.agreement import sample_agreement
from assistant.requests import GateItem, LoggedAnswer, short_tags
from assistant.settings import SAMPLE_AGREEMENT, ExternalSettings, settings_of
from assistant.submissions import Submission
from calibration.errors import InputError
from calibration.models import Project
from calibration.pipeline import STATED_CONFIDENCE
from calibration.tables import Item
from calibration.validation import parse


def gate_settings(project: Project) -> ExternalSettings:
    settings = settings_of(project)
    if not isinstance(settings, ExternalSettings):
        raise InputError(
            f"{project} answers from its own documents: use ask, or a project of the kind external."
        )
    return settings


def parse_item(fields: Mapping[str, Any], *, logged: bool = False) -> LoggedAnswer:
    return parse(LoggedAnswer if logged else GateItem, fields)


def item_from_row(row: Item, *, logged: bool = False) -> LoggedAnswer:
    try:
        tags = short_tags(row.fields.get("tags", {}))
        return parse_item({**row.fields, "tags": tags}, logged=logged)
    except InputError as error:
        raise row.error(error) from None


def weigh(item: LoggedAnswer) -> Submission:
    """Gather the item's evidence. A signal that was left out stays missing."""
    declined = item.answer is not None and not item.answer.strip()
    evidence = {}
    if item.confidence is not None:
        evidence[STATED_CONFIDENCE] = item.confidence
    if item.samples and item.answer:
        evidence[SAMPLE_AGREEMENT] = sample_agreement(item.question, item.answer, item.samples)
    return Submission(
        question=item.question,
        draft=None if declined else item.answer,
        no_draft="declined" if declined else None,
        evidence=evidence,
        details={"samples": item.samples} if item.samples else {},
        language=item.language,
        words=len(item.question.split()),
        tags=item.tags,
        subject=item.subject,
        external_id=item.external_id,
    )
