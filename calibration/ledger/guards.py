"""Triggers by which the database itself refuses to change an audit record."""

from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.db import connections

from calibration.models.records import InsertOnly

_REFUSAL = "Audit records are append-only."
_FUNCTION = (
    "CREATE OR REPLACE FUNCTION sprout_refuse_change() RETURNS trigger LANGUAGE plpgsql AS "
    f"$$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = '{_REFUSAL}'; END $$"
)


def raise_guards(using: str = "default", **_: Any) -> None:
    """Run after each migration, since SQLite drops a table's triggers when it alters the table."""
    connection = connections[using]
    with connection.cursor() as cursor:
        for table in _tables(using):
            if connection.vendor == "postgresql":
                cursor.execute(_FUNCTION)
                cursor.execute(
                    f"CREATE OR REPLACE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE "
                    f"ON {table} EXECUTE FUNCTION sprout_refuse_change()"
                )
                continue
            for change in ("update", "delete"):
                cursor.execute(
                    f"CREATE TRIGGER IF NOT EXISTS {table}_no_{change} BEFORE {change} ON {table} "
                    f"BEGIN SELECT RAISE(ABORT, '{_REFUSAL}'); END"
                )


def _tables(using: str) -> Iterator[str]:
    existing = connections[using].introspection.table_names()
    for model in apps.get_models():
        if issubclass(model, InsertOnly) and model._meta.db_table in existing:
            yield model._meta.db_table
