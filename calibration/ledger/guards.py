"""Triggers by which the database itself refuses to change an audit record."""

from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.db import connections
from django.db.models import UniqueConstraint

from calibration.models.records import InsertOnly

_REFUSAL = "Audit records are append-only."
_FUNCTION = (
    "CREATE OR REPLACE FUNCTION sprout_refuse_change() RETURNS trigger LANGUAGE plpgsql AS "
    f"$$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = '{_REFUSAL}'; END $$"
)


def raise_guards(using: str = "default", **_: Any) -> None:
    """Run after each migration, since SQLite drops a table's triggers when it alters the table."""
    connection = connections[using]
    existing = connection.introspection.table_names()
    guard = _postgresql_guard if connection.vendor == "postgresql" else _sqlite_guard
    with connection.cursor() as cursor:
        for model in apps.get_models():
            if issubclass(model, InsertOnly) and model._meta.db_table in existing:
                for statement in guard(model):
                    cursor.execute(statement)


def _postgresql_guard(model: type[InsertOnly]) -> Iterator[str]:
    yield _FUNCTION
    yield (
        "CREATE OR REPLACE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE "
        f"ON {model._meta.db_table} EXECUTE FUNCTION sprout_refuse_change()"
    )


def _sqlite_guard(model: type[InsertOnly]) -> Iterator[str]:
    table = model._meta.db_table
    # INSERT OR REPLACE deletes the rows that it clashes with, and fires no trigger for that.
    clashes = " OR ".join(
        f"EXISTS (SELECT 1 FROM {table} WHERE "
        + " AND ".join(f'"{column}" = NEW."{column}"' for column in columns)
        + ")"
        for columns in _unique_columns(model)
    )
    for change, when in {"update": "1", "delete": "1", "insert": clashes}.items():
        yield (
            f"CREATE TRIGGER IF NOT EXISTS {table}_no_{change} BEFORE {change} ON {table} "
            f"WHEN {when} BEGIN SELECT RAISE(ABORT, '{_REFUSAL}'); END"
        )


def _unique_columns(model: type[InsertOnly]) -> Iterator[list[str]]:
    column = {field.name: str(field.column) for field in model._meta.concrete_fields}
    yield ["id"]
    for constraint in model._meta.constraints:
        if isinstance(constraint, UniqueConstraint):
            yield [column[str(field.name)] for field in constraint.expressions]  # type: ignore[union-attr]
