"""Loading a past log of answers, all or nothing."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from django.db import transaction
from pydantic import BaseModel

from assistant.decisions.gate import gating_kind, item_from_row
from assistant.decisions.recording import record
from assistant.kinds.settings import ProjectSettings, settings_of
from assistant.kinds.submissions import Submission
from calibration.models import Decision, Origin, Project, Source
from calibration.review.verdicts import record_labels
from sprout_core.batches import batched
from sprout_core.errors import InputError
from sprout_core.tables import Item, match_class


class ImportResult(BaseModel):
    rows: int = 0
    imported: int = 0
    skipped: int = 0  # Imported before.
    verdicts: int = 0


class _Row(BaseModel):
    submission: Submission
    correct: bool | None
    label: str


def import_log(project: Project, rows: Iterable[Item], *, name: str, fair: bool) -> ImportResult:
    """Record each row of the file `name` as a decision, and its label as a verdict."""
    kind, settings = gating_kind(project), settings_of(project)
    result = ImportResult()
    # Rows and their evidence go to a spool first: no lock is held for that, at any size.
    with tempfile.TemporaryFile() as spool:
        labelled = False
        for row in rows:
            item = item_from_row(kind, row, logged=True)
            try:
                submission = kind.gather_evidence(project, settings, item)
            except InputError as error:
                raise row.error(error) from None
            spooled = _with_label(submission.changed(key=f"import:{row.key}"), row)
            spool.write(spooled.model_dump_json().encode() + b"\n")
            labelled |= spooled.correct is not None
        if fair and not labelled:
            raise InputError(
                f"{name}: --learn needs labels, and no row has `correct` or a `label`."
            )
        spool.seek(0)
        with transaction.atomic():
            project.lock()
            for batch in batched(map(_Row.model_validate_json, spool)):
                _store(project, settings, batch, result, judge=f"log:{Path(name).name}", fair=fair)
    return result


def _with_label(submission: Submission, row: Item) -> _Row:
    correct, label = row.correct, ""
    if submission.probabilities and row.label is not None:
        label = match_class(row.label, submission.probabilities) or ""
        if not label:
            raise row.error(f"The label {row.label!r} is not one of the model's classes.")
        correct = label == submission.draft
        if row.correct not in (None, correct):
            raise row.error(
                f"correct contradicts the label, as the top class is {submission.draft}."
            )
    return _Row(submission=submission, correct=correct, label=label)


def _store(
    project: Project,
    settings: ProjectSettings,
    rows: Sequence[_Row],
    result: ImportResult,
    *,
    judge: str,
    fair: bool,
) -> None:
    earlier = Decision.objects.filter(project=project, key__in=[r.submission.key for r in rows])
    decisions = {decision.key: decision for decision in earlier}
    fresh = [row.submission for row in rows if row.submission.key not in decisions]
    for query in record(project, settings, fresh, origin=Origin.IMPORT):
        decisions[query.decision.key] = query.decision
    labels = [
        (decisions[row.submission.key], row.correct, row.label)
        for row in rows
        if row.correct is not None
    ]
    result.rows += len(rows)
    result.imported += len(fresh)
    result.skipped += len(rows) - len(fresh)
    result.verdicts += record_labels(project, labels, source=Source.IMPORT, judge=judge, fair=fair)
