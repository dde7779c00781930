"""The base of the audit record: rows that are written once, by one function."""

from collections.abc import Sequence
from typing import Any, NoReturn, TypeVar

from django.db import models
from django.utils import timezone


class ImmutableError(TypeError):
    def __init__(self) -> None:
        super().__init__("Audit records are written by append() and never changed.")


class RecordQuerySet(models.QuerySet[Any]):
    def update(self, **kwargs: Any) -> NoReturn:
        raise ImmutableError

    def delete(self) -> NoReturn:
        raise ImmutableError


class Record(models.Model):
    """An insert-only row that belongs to a project."""

    project = models.ForeignKey("calibration.Project", models.PROTECT, db_index=False)
    created_at = models.DateTimeField(default=timezone.now)

    objects = RecordQuerySet.as_manager()

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise ImmutableError

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise ImmutableError


R = TypeVar("R", bound=Record)


def append(records: Sequence[R]) -> list[R]:
    """Write records of one type. Every audit record passes through here."""
    return type(records[0]).objects.bulk_create(records) if records else []
