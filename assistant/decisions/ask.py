"""Answering a question from a project's documents."""

from pathlib import Path

from assistant.answers.settings import index_key
from assistant.answers.short import write_draft
from assistant.answers.written import write_answer
from assistant.decisions.recording import record
from assistant.kinds.findings import inspect_draft
from assistant.kinds.projects import documents_settings
from assistant.kinds.requests import AskRequest, short_tags
from assistant.kinds.settings import DocumentsSettings
from assistant.kinds.submissions import Submission
from assistant.models import Query
from assistant.search.library import fetch_passages, index_of, locate
from calibration.models import Project
from confessions.reports import Finding
from sprout_core.errors import InputError
from sprout_core.tables import QuestionRow
from sprout_core.tables.source import row_error
from sprout_core.validation import parse


def ask(project: Project, request: AskRequest) -> Query:
    """Answer from the project's documents, or abstain, and record why."""
    settings = documents_settings(project)
    return record(project, settings, [draft_answer(project, settings, request)])[0]


def draft_answer(project: Project, settings: DocumentsSettings, request: AskRequest) -> Submission:
    draft = write_draft(
        request.question,
        index_of(project, index_key(settings)),
        fetch_passages,
        settings,
        language=request.language.partition("-")[0] or None,
    )
    citations = locate(draft.citations)
    findings: list[Finding] = []
    unchecked: list[str] = []
    if draft.text:
        findings, unchecked = inspect_draft(request.question, draft.text, quote=citations[0].quote)
    submission = Submission(
        question=request.question,
        draft=draft.text,
        history=request.history,
        no_draft=draft.reason,
        evidence=draft.evidence,
        vetoes=list(draft.vetoes),
        citations=citations,
        conflict=citations if draft.rivals else [],
        retrievals=draft.retrievals,
        findings=findings,
        unchecked=unchecked,
        words=len(request.question.split()),
        **request.context() | {"language": request.language or draft.language},
    )
    return (
        write_answer(submission, settings) if draft.text and settings.generator_url else submission
    )


def request_from_row(path: Path, row: QuestionRow) -> AskRequest:
    fields = {name: getattr(row, name) for name in AskRequest.model_fields}
    try:
        return parse(AskRequest, fields | {"tags": short_tags(row.tags)})
    except InputError as error:
        raise row_error(str(path), row.number, error) from None
