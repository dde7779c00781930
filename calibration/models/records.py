"""The base of the audit record: rows that are written once, by one function, into a hash chain."""

import secrets
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any, NoReturn, TypeVar

from django.db import connection, models, transaction
from django.utils import timezone

from calibration.ledger.digests import digest_texts, first_hash, next_hash


class ImmutableError(TypeError):
    def __init__(self) -> None:
        super().__init__("Audit records are written by append() and never changed.")


class RecordQuerySet(models.QuerySet[Any]):
    def update(self, **kwargs: Any) -> NoReturn:
        raise ImmutableError

    def delete(self) -> NoReturn:
        raise ImmutableError


class InsertOnly(models.Model):
    """A row that neither Sprout nor the database lets anyone change."""

    project = models.ForeignKey("calibration.Project", models.PROTECT, db_index=False)

    objects = RecordQuerySet.as_manager()

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise ImmutableError

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise ImmutableError


class Record(InsertOnly):
    """An audit record. The chain hashes its columns, so a new one must default to empty."""

    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True


class Text(models.Model):
    """Personal text, whose primary key is its record. The chain holds only a salted digest."""

    salt = models.CharField(max_length=32, blank=True, help_text="Empty once erased.")

    class Meta:
        abstract = True


class Entry(InsertOnly):
    """A record's link in its project's chain."""

    sequence = models.PositiveBigIntegerField()
    kind = models.CharField(max_length=16)
    record_id = models.CharField(max_length=36)
    text_digest = models.CharField(max_length=64, blank=True)
    hash = models.CharField(max_length=64)

    class Meta:
        verbose_name_plural = "entries"
        constraints = [models.UniqueConstraint("project", "sequence", name="one_entry_per_place")]

    def __str__(self) -> str:
        return f"{self.sequence}: {self.kind} {self.record_id}"


R = TypeVar("R", bound=Record)


@transaction.atomic(savepoint=False)
def append(records: Sequence[R], texts: Sequence[Sequence[Text]] = ()) -> list[R]:
    """Write records of one type and project, each with its `texts`, and chain them.

    Every audit record passes through here.
    """
    if not records:
        return []
    project, kind = records[0].project, kind_of(type(records[0]))
    if connection.features.has_select_for_update:  # SQLite has one writer at a time anyway.
        type(project).objects.select_for_update(no_key=True).values("pk").get(pk=project.pk)
    type(records[0]).objects.bulk_create(records)
    by_table = defaultdict(list)
    for rows in texts:
        for row in rows:
            row.salt = secrets.token_hex(16)
            by_table[type(row)].append(row)
    for table, rows in by_table.items():
        table._default_manager.bulk_create(rows)

    sequence, head = head_of(project.pk, project.name)
    entries = []
    for record, rows in zip(records, texts or [()] * len(records), strict=True):
        sequence += 1
        text_digest = digest_texts({kind_of(type(row)): _fields(row) for row in rows})
        head = next_hash(head, sequence, kind, _fields(record), text_digest)
        entries.append(
            Entry(
                project_id=project.pk,
                sequence=sequence,
                kind=kind,
                record_id=str(record.pk),
                text_digest=text_digest,
                hash=head,
            )
        )
    Entry.objects.bulk_create(entries)
    return list(records)


def head_of(project_id: int, name: str) -> tuple[int, str]:
    """The length of the project's chain, and its last hash."""
    entries = Entry.objects.filter(project_id=project_id).order_by("-sequence")
    return entries.values_list("sequence", "hash").first() or (0, first_hash(name))


def kind_of(model: type[models.Model]) -> str:
    return str(model._meta.model_name)


@cache
def columns_of(model: type[models.Model]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields]


def _fields(row: models.Model) -> dict[str, Any]:
    return {name: getattr(row, name) for name in columns_of(type(row))}
