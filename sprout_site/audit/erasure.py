"""Erasing one person's text, or all that is past its retention, wherever it went."""

from datetime import timedelta

from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone
from pydantic import BaseModel, Field

from assistant.evaluation.references import reference_key
from assistant.kinds.requests import Name
from assistant.models import Query, ReferenceQuestion, Retrieval
from calibration.models import Project
from calibration.review.erasure import erase_decisions, refuse_under_hold
from sprout_core.batches import batched
from sprout_core.errors import InputError


class ErasureRequest(BaseModel, extra="forbid"):
    subject: Name = Field(description="As it was sent with the person's requests.")


class Erased(BaseModel):
    decisions: int = 0
    reference_questions: int = 0

    def sentence(self) -> str:
        return (
            f"Erased the text of {self.decisions:,} decisions, and "
            f"{self.reference_questions:,} reference questions."
        )


def erase_subject(project: Project, request: ErasureRequest, *, actor: str) -> Erased:
    """All or nothing. The record of it names the decisions, and not the person."""
    if not request.subject.strip():
        raise InputError("subject: name whose data to erase.")
    with transaction.atomic():
        project.lock()
        refuse_under_hold(project)
        queries = Query.objects.filter(subject=request.subject, decision__project=project)
        return _erase(project, queries, actor=actor, cause="subject")


def apply_retention(project: Project) -> Erased:
    """Erase text older than `retention_days`, a batch at a time."""
    settings = project.loop
    if settings.retention_days is None or settings.legal_hold:
        return Erased()
    cutoff = timezone.now() - timedelta(days=settings.retention_days)
    old = Query.objects.filter(decision__project=project, decision__created_at__lt=cutoff)
    return _erase(project, old.exclude(salt=""), actor="nightly", cause="retention")


def _erase(project: Project, queries: QuerySet[Query], *, actor: str, cause: str) -> Erased:
    erased = Erased()
    for batch in batched(list(queries.values_list("pk", "decision__key"))):
        ids = [id for id, _ in batch]
        references = ReferenceQuestion.objects.filter(
            project=project, key__in={reference_key(key) for _, key in batch if key}
        )
        with transaction.atomic():
            erase_decisions(project, ids, kept_empty=Query, actor=actor, cause=cause)
            Retrieval.objects.filter(query__in=ids).delete()  # They show what was asked about.
            erased.reference_questions += references.delete()[0]
        erased.decisions += len(ids)
    if erased.decisions and connection.vendor == "sqlite":
        transaction.on_commit(_empty_the_log)
    return erased


def _empty_the_log() -> None:
    """SQLite's write-ahead log still holds the old pages."""
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
