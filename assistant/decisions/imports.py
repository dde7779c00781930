"""Loading a past log of answers, all or nothing."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from uuid import UUID

from django.db import transaction
from django.db.models import F, Max
from pydantic import BaseModel

from assistant.decisions.gate import gating_kind, item_from_row
from assistant.decisions.incoming import Incoming
from assistant.decisions.marks import row_mark
from assistant.decisions.recording import record
from assistant.kinds.settings import ProjectSettings, settings_of
from assistant.kinds.submissions import Submission
from calibration.models import Decision, Origin, Project, Source, Verdict
from calibration.policy.watch import watch_guarantee
from calibration.review.verdicts import next_file, record_labels
from sprout_core.batches import batched
from sprout_core.errors import InputError
from sprout_core.tables import Item, match_class
from sprout_core.tables.labels import is_missing
from sprout_core.tables.source import row_error


class ImportResult(BaseModel):
    rows: int = 0
    imported: int = 0
    skipped: int = 0  # Imported before.
    verdicts: int = 0
    corrected: int = 0  # Of the verdicts, those that changed an earlier one.


class _Row(BaseModel):
    submission: Submission
    correct: bool | None
    label: str
    number: int


def import_log(project: Project, rows: Iterable[Item], *, name: str, fair: bool) -> ImportResult:
    """Record each row of the file `name` as a decision, and its label as a verdict."""
    kind, settings = gating_kind(project), settings_of(project)
    result = ImportResult()
    # Rows and their evidence go to a spool first: no lock is held for that, at any size.
    with tempfile.TemporaryFile() as spool:
        labelled, incoming = False, Incoming(project)
        for row in rows:
            item = item_from_row(kind, row, logged=True)
            try:
                submission = kind.gather_evidence(project, settings, item)
            except InputError as error:
                raise row.error(error) from None
            spooled = _with_label(submission.changed(key=f"import:{row.key}"), row)
            spool.write(spooled.model_dump_json().encode() + b"\n")
            labelled |= spooled.correct is not None
            incoming.add(spooled.submission, spooled.correct)
        if fair and not labelled:
            raise InputError(
                f"{name}: --learn needs labels, and no row has `correct` or a `label`."
            )
        spool.seek(0)
        with transaction.atomic():
            project.lock()
            judge, file = f"log:{Path(name).name}"[:200], next_file(project)
            verdicts = Verdict.objects.filter(project=project)
            last = verdicts.aggregate(last=Max("id"))["last"] or 0
            rows_and_ids = zip(
                map(_Row.model_validate_json, spool), incoming.earlier(name, judge), strict=True
            )
            for batch in batched(rows_and_ids):
                labels = _store(project, settings, batch, result, name)
                result.verdicts += record_labels(
                    project, labels, source=Source.IMPORT, judge=judge, fair=fair, file=file
                )
            later = verdicts.filter(id__gt=last, supersedes__isnull=False)
            result.corrected = later.exclude(value=F("supersedes__value")).count()
            watch_guarantee(project)
    return result


def _with_label(submission: Submission, row: Item) -> _Row:
    correct, label = row.correct, ""
    if submission.probabilities and row.label is not None:
        label = match_class(row.label, submission.probabilities) or ""
        if not label and is_missing(row.label):
            return _Row(submission=submission, correct=correct, label="")
        if not label:
            raise row.error(f"The label {row.label!r} is not one of the model's classes.")
        correct = label == submission.draft
        if row.correct not in (None, correct):
            raise row.error(
                f"correct contradicts the label, as the top class is {submission.draft}."
            )
    return _Row(submission=submission, correct=correct, label=label, number=row.number)


def _store(
    project: Project,
    settings: ProjectSettings,
    rows: Sequence[tuple[_Row, UUID | None]],
    result: ImportResult,
    name: str,
) -> list[tuple[Decision, bool, str]]:
    """Record the rows that repeat no earlier decision, and return the labels of all."""
    earlier = Decision.objects.select_related("query").in_bulk([id for _, id in rows if id])
    for row, id in rows:
        if id and not _same_draft(earlier[id], row.submission):
            raise row_error(
                name,
                row.number,
                "Its id was imported before, with another question, answer or confidence. A label "
                "is about one draft, so give a new draft a new id.",
            )
    fresh = [row.submission for row, id in rows if not id]
    made = iter(record(project, settings, fresh, origin=Origin.IMPORT))
    decisions = [earlier[id] if id else next(made).decision for _, id in rows]
    result.rows += len(rows)
    result.imported += len(fresh)
    result.skipped += len(rows) - len(fresh)
    return [
        (decision, row.correct, row.label)
        for decision, (row, _) in zip(decisions, rows, strict=True)
        if row.correct is not None
    ]


def _same_draft(decision: Decision, submission: Submission) -> bool:
    query = decision.query if decision.query.salt else submission  # Erased text cannot differ.
    old = row_mark(decision.project_id, query.question, query.draft, decision.evidence)
    return old == row_mark(
        decision.project_id, submission.question, submission.draft, submission.evidence
    )
