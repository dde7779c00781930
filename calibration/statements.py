"""Short cuts through the ORM, for the few statements and rows that every decision needs.

It takes several times longer to write a small statement than the database takes to run it.
"""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import cache, cached_property, partial
from operator import attrgetter
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models.base import ModelState
from django.db.models.expressions import RawSQL

M = TypeVar("M", bound=models.Model)

_ARGUMENT = object()
_TO_SQLITE: dict[str, Callable[[Any], Any]] = {
    "BigAutoField": int,
    "BooleanField": bool,
    "CharField": str,
    "FloatField": float,
    "JSONField": lambda value: "[]" if value == [] else "{}" if value == {} else json.dumps(value),
    "PositiveBigIntegerField": int,
    "PositiveIntegerField": int,
    "TextField": str,
    "UUIDField": attrgetter("hex"),
}


class Prepared:
    """A `values_list` query of one argument, which is a string or a whole number."""

    def __init__(self, build: Callable[[Any], models.QuerySet[Any, Any]]) -> None:
        self._build = build

    def first(self, argument: str | int) -> Sequence[Any]:
        """The first row, which is empty if there is none."""
        return first_rows([self], argument)[0]

    @cached_property
    def compiled(self) -> tuple[str, Sequence[Any], Callable[[Any], Any]]:
        query = self._build(RawSQL("%s", [_ARGUMENT]))[:1].query
        compiler: Any = query.get_compiler(DEFAULT_DB_ALIAS)
        sql, constants = compiler.as_sql()
        converters = compiler.get_converters([column for column, *_ in compiler.select])
        return sql, constants, partial(compiler.apply_converters, converters=converters)


def first_rows(queries: Sequence[Prepared], argument: str | int) -> list[Sequence[Any]]:
    """Run the queries in turn, in one trip to the server."""
    compiled = [query.compiled for query in queries]
    results = _run(
        *(
            (sql, [[argument if it is _ARGUMENT else it for it in constants]])
            for sql, constants, _ in compiled
        )
    )
    return [next(convert(rows), ()) for (*_, convert), rows in zip(compiled, results, strict=True)]


@cache
def columns_of(model: type[models.Model]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields]


def from_row(model: type[M], row: Sequence[Any]) -> M:
    return _stored(new(model, **dict(zip(columns_of(model), row, strict=True))))


def new(model: type[M], related: dict[str, Any] | None = None, /, **columns: Any) -> M:
    """`model(**columns)`, made as unpickling makes it. `related` are the rows that it links to."""
    defaults = _defaults(model)
    for name in defaults.keys() ^ columns.keys():  # A name that is no column fails here.
        columns[name] = defaults[name]()
    row = model.__new__(model)
    row.__dict__ = columns
    row._state = ModelState()
    row._state.fields_cache = related or {}
    return row


def insert(*tables: Sequence[models.Model]) -> None:
    """`bulk_create` for lists of one model each, except that no automatic id is read back."""
    filled = {type(rows[0]): [_stored(row).__dict__ for row in rows] for rows in tables if rows}
    if not filled:
        return
    if connections[DEFAULT_DB_ALIAS].vendor == "sqlite":
        for model, rows in filled.items():
            sql, writers = _sqlite_insert(model)
            values = [
                [None if (value := row[name]) is None else write(value) for name, write in writers]
                for row in rows
            ]
            _run((sql, values))
        return
    # One statement for any number of rows, since the project is locked meanwhile.
    tables_as_json = [
        json.dumps([{name: row[name] for name in columns_of(model)} for row in rows], default=str)
        for model, rows in filled.items()
    ]
    _run((_postgresql_insert(*filled), [tables_as_json]))


def _run(*statements: tuple[str, list[list[Any]]]) -> list[list[Any]]:
    """Each SQL with its rows of values, on the driver's own cursor, which can keep its plan."""
    connection: Any = connections[DEFAULT_DB_ALIAS]
    connection.close_if_health_check_failed()
    connection.ensure_connection()
    connection.validate_no_broken_transaction()
    if connection.queries_logged:
        connection.queries_log.extend({"sql": sql, "time": "0"} for sql, _ in statements)
    driver = connection.connection
    with connection.wrap_database_errors:
        if connection.vendor == "sqlite":
            return [
                driver.execute(_marked(sql), *rows).fetchall()
                if len(rows) == 1
                else driver.executemany(_marked(sql), rows).fetchall()
                for sql, rows in statements
            ]
        from psycopg import Cursor  # Slow to import, and SQLite never needs it.

        with driver.pipeline() if len(statements) > 1 else nullcontext():
            cursors = [Cursor(driver).execute(sql, row, prepare=True) for sql, [row] in statements]
        return [cursor.fetchall() for cursor in cursors]


@cache
def _marked(sql: str) -> str:
    return re.sub("%(.)", lambda mark: "?" if mark[1] == "s" else "%", sql)


def _stored(row: M) -> M:
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return row


@cache
def _defaults(model: type[models.Model]) -> dict[str, Callable[[], Any]]:
    return {field.attname: field.get_default for field in model._meta.concrete_fields}


def _given(model: type[models.Model]) -> tuple[list[Any], str]:
    """The fields that the database does not fill, and their names for SQL."""
    fields = [field for field in model._meta.concrete_fields if field is not model._meta.auto_field]
    return fields, ", ".join(f'"{field.column}"' for field in fields)


@cache
def _postgresql_insert(*tables: type[models.Model]) -> str:
    inserts = [
        f"into_{model._meta.db_table} AS (INSERT INTO {model._meta.db_table} ({_given(model)[1]}) "
        f"SELECT {_given(model)[1]} FROM json_populate_recordset(NULL::{model._meta.db_table}, %s))"
        for model in tables
    ]
    return f"WITH {', '.join(inserts)} SELECT 1"


@cache
def _sqlite_insert(model: type[models.Model]) -> tuple[str, list[tuple[str, Callable[..., Any]]]]:
    fields, names = _given(model)
    writers = []
    for field in fields:
        general = partial(field.get_db_prep_save, connection=connections[DEFAULT_DB_ALIAS])
        target = field
        while target.is_relation:
            target = target.target_field
        write = _TO_SQLITE.get(target.get_internal_type(), general)
        writers.append((field.attname, write))
    marks = ", ".join(["%s"] * len(fields))
    return f"INSERT INTO {model._meta.db_table} ({names}) VALUES ({marks})", writers
