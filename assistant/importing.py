"""Loading a past log of answers, all or nothing."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from django.db import transaction
from pydantic import BaseModel

from assistant.batches import batched
from assistant.gating import gate_settings, item_from_row, weigh
from assistant.recording import record
from assistant.settings import ProjectSettings
from assistant.submissions import Submission
from calibration.errors import InputError
from calibration.models import Decision, Origin, Project, Source
from calibration.tables import Item
from calibration.verdicts import record_labels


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
    settings = gate_settings(project)
    result = ImportResult()
    # Rows are checked and weighed into a spool first: no lock is held for that, at any size.
    with tempfile.TemporaryFile() as spool:
        labelled = False
        for row in rows:
            submission = weigh(item_from_row(row, logged=True))
            submission = submission.model_copy(update={"key": f"import:{row.key}"})
            spooled = _Row(submission=submission, correct=row.correct, label=row.label or "")
            spool.write(spooled.model_dump_json().encode() + b"\n")
            labelled |= row.correct is not None
        if fair and not labelled:
            raise InputError(f"{name}: --learn needs labels, and no row has `correct`.")
        spool.seek(0)
        with transaction.atomic():
            project.lock()
            for batch in batched(map(_Row.model_validate_json, spool)):
                _store(project, settings, batch, result, judge=f"log:{Path(name).name}", fair=fair)
    return result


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
