"""Making and inserting many rows. Django spends several times as long on each as the database."""

import json
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from functools import cache
from itertools import chain
from operator import attrgetter
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections, models, transaction
from django.db.models.base import ModelState

from sprout_core.batches import batched

Row = TypeVar("Row", bound=models.Model)

FEWEST = 8  # For fewer, PostgreSQL's further round trips would cost more than is saved.
_SQLITE_VARIABLES = 999
_STORED_AS_THEY_ARE = (models.IntegerField, models.BooleanField, models.TextField, models.CharField)


def new_row(model: type[Row], **given: Any) -> Row:
    """`model(**given)`, for rows that are made by the thousand. It sends no signal."""
    constants, factories, relations = _defaults_of(model)
    row = model.__new__(model)
    values = row.__dict__
    values.update(constants)
    values["_state"] = state = ModelState()
    for name, make in factories:
        if name not in given:
            values[name] = make()
    state.fields_cache = related = {}
    for name, column in relations:
        if name in given:
            related[name] = other = given.pop(name)
            values[column] = other and other.pk
    values.update(given)
    if len(values) != len(constants) + 1:
        raise TypeError(f"{model.__name__} has no field {given.keys() - constants.keys()}.")
    return row


@cache
def _defaults_of(model: Any) -> tuple[dict[str, Any], list[tuple[str, Any]], list[tuple[str, str]]]:
    fields = model._meta.concrete_fields
    return (
        {f.attname: f.get_default() for f in fields},
        [(f.attname, f.default) for f in fields if f.has_default() and callable(f.default)],
        [(f.name, f.attname) for f in fields if f.is_relation],
    )


def insert_rows(rows: Iterable[models.Model]) -> None:
    """`bulk_create`, for rows of one model whose values, and foreign keys, are all in place."""
    if not (rows := list(rows)):
        return
    model = type(rows[0])
    if len(rows) < FEWEST:
        model._base_manager.bulk_create(rows)
        return
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        (_insert_sqlite if connection.vendor == "sqlite" else _copy_postgresql)(cursor, model, rows)
    for row in rows:
        row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def _insert_sqlite(cursor: Any, model: type[models.Model], rows: Sequence[models.Model]) -> None:
    numbered = rows[0].pk is None
    fields = [f for f in model._meta.concrete_fields if not (numbered and f.primary_key)]
    start, marks = f"INSERT INTO {_target(model, fields)} VALUES ", ",".join(["%s"] * len(fields))
    # Not `executemany`: a full-text index writes a segment for each statement.
    for batch in batched(_values(fields, rows), _SQLITE_VARIABLES // len(fields)):
        cursor.execute(start + ",".join([f"({marks})"] * len(batch)), [*chain.from_iterable(batch)])
    if numbered:  # There is one writer at a time, so the ids follow one another.
        for id, row in enumerate(rows, cursor.lastrowid - len(rows) + 1):
            row.pk = id


def _copy_postgresql(cursor: Any, model: type[models.Model], rows: Sequence[models.Model]) -> None:
    fields = model._meta.concrete_fields
    if rows[0].pk is None:
        cursor.execute(
            "SELECT nextval(name) FROM CAST(pg_get_serial_sequence(%s, %s) AS regclass) AS name, "
            "generate_series(1, %s) ORDER BY 1",
            [model._meta.db_table, model._meta.pk.column, len(rows)],
        )
        for (id,), row in zip(cursor.fetchall(), rows, strict=True):
            row.pk = id
    statement = f"COPY {_target(model, fields)} FROM STDIN"
    with connection.wrap_database_errors, cursor.copy(statement) as copy:
        for values in _values(fields, rows):
            copy.write_row(values)


def _target(model: type[models.Model], fields: Sequence[Any]) -> str:
    columns = ",".join(f'"{field.column}"' for field in fields)
    return f'"{model._meta.db_table}" ({columns})'


def _values(fields: Sequence[Any], rows: Sequence[models.Model]) -> Iterable[tuple[Any, ...]]:
    held, columns = [row.__dict__ for row in rows], []
    for field in fields:
        name = field.attname
        column = [values[name] for values in held]
        if convert := _converter(field):
            column = [None if value is None else convert(value) for value in column]
        columns.append(column)
    return zip(*columns, strict=True)


def _converter(field: Any) -> Callable[[Any], Any] | None:
    while field.is_relation:
        field = field.target_field
    if isinstance(field, models.JSONField):
        return _as_json
    if isinstance(field, models.UUIDField):
        return attrgetter("hex")
    if isinstance(field, models.FloatField):
        return float
    if isinstance(field, models.CharField) and field.choices:
        return str
    if isinstance(field, _STORED_AS_THEY_ARE):
        return None
    database = connections[DEFAULT_DB_ALIAS]
    if isinstance(field, models.DateTimeField):
        return _as_naive_utc if database.vendor == "sqlite" else None
    return lambda value: field.get_db_prep_save(value, database)


def _as_naive_utc(moment: datetime) -> str:
    return str(moment.astimezone(UTC)).removesuffix("+00:00")


def _as_json(value: Any) -> str:
    return "[]" if value == [] else "{}" if value == {} else json.dumps(value)
