"""Answering a question from a project's documents."""

from bisect import bisect_right
from collections.abc import Sequence
from pathlib import Path

from assistant.answering import records
from assistant.answering.drafting import write_draft
from assistant.answering.settings import index_key
from assistant.library import fetch_passages, index_of
from assistant.models import Passage, Query
from assistant.projects import documents_settings
from assistant.recording import record
from assistant.requests import AskRequest, short_tags
from assistant.settings import DocumentsSettings
from assistant.submissions import Citation, Submission
from calibration.errors import InputError
from calibration.models import Project
from calibration.tables import QuestionRow
from calibration.tables.source import row_error
from calibration.validation import parse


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
    return Submission(
        question=request.question,
        draft=draft.text,
        no_draft=draft.reason,
        evidence=draft.evidence,
        vetoes=list(draft.vetoes),
        citations=_locate(draft.citations),
        retrievals=draft.retrievals,
        language=request.language or draft.language or "",
        words=len(request.question.split()),
        tags=request.tags,
        subject=request.subject,
        external_id=request.external_id,
    )


def request_from_row(path: Path, row: QuestionRow) -> AskRequest:
    fields = {name: getattr(row, name) for name in AskRequest.model_fields}
    try:
        return parse(AskRequest, fields | {"tags": short_tags(row.tags)})
    except InputError as error:
        raise row_error(str(path), row.number, error) from None


def _locate(citations: Sequence[records.Citation]) -> list[Citation]:
    """Add each citation's page, and the version of its document."""
    rows = Passage.objects.filter(id__in=[citation.passage_id for citation in citations])
    found = rows.values_list("id", "document__version", "document__page_starts")
    documents = {passage_id: (version, pages) for passage_id, version, pages in found}
    return [
        Citation(
            document=citation.document,
            version=documents[citation.passage_id][0],
            page=bisect_right(documents[citation.passage_id][1], citation.start) or None,
            start=citation.start,
            end=citation.end,
            quote=citation.quote,
        )
        for citation in citations
    ]
