"""Short cuts through the ORM, for the few statements and rows that every decision needs.

It takes several times longer to write a small statement than the database takes to run it.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from itertools import chain
from operator import attrgetter, itemgetter
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models.base import ModelState
from django.db.models.expressions import RawSQL

M = TypeVar("M", bound=models.Model)

_ARGUMENT = object()
_PLAIN: dict[str, Callable[[Any], Any]] = {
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
        self._compiled: tuple[Any, str, Sequence[Any], Any] | None = None

    def first(self, argument: str | int) -> Sequence[Any] | None:
        connection = connections[DEFAULT_DB_ALIAS]
        if self._compiled is None:
            query = self._build(RawSQL("%s", [_ARGUMENT]))[:1].query
            compiler: Any = query.get_compiler(connection=connection)
            sql, constants = compiler.as_sql()
            converters = compiler.get_converters([column for column, *_ in compiler.select])
            self._compiled = compiler, sql, constants, converters
        compiler, sql, constants, converters = self._compiled
        with connection.cursor() as cursor:
            cursor.execute(sql, [argument if it is _ARGUMENT else it for it in constants])
            return next(compiler.apply_converters(cursor.fetchall(), converters), None)


@cache
def columns_of(model: type[models.Model]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields]


def from_row(model: type[M], row: Sequence[Any]) -> M:
    stored = new(model, **dict(zip(columns_of(model), row, strict=True)))
    stored._state.adding, stored._state.db = False, DEFAULT_DB_ALIAS
    return stored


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


@cache
def _defaults(model: type[models.Model]) -> dict[str, Callable[[], Any]]:
    return {field.attname: field.get_default for field in model._meta.concrete_fields}


def insert(*tables: Sequence[models.Model]) -> None:
    """`bulk_create` for lists of one model each, except that no automatic id is read back."""
    statements = []
    for rows in filter(None, tables):
        start, read, writers = _plan(type(rows[0]))
        columns = zip(*(read(row.__dict__) for row in rows), strict=True)
        values = list(zip(*map(_written, writers, columns), strict=True))
        statements.append((start, f"({', '.join(['%s'] * len(writers))})", values))
        for row in rows:
            row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    if not statements:
        return
    connection = connections[DEFAULT_DB_ALIAS]
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            for start, marks, values in statements:
                cursor.executemany(start + marks, values)
            return
        # All in one trip to the server, since the project is locked meanwhile.
        sql = [start + ", ".join([marks] * len(values)) for start, marks, values in statements]
        cursor.execute("; ".join(sql), [*chain(*chain(*(values for *_, values in statements)))])


def _written(write: Callable[[Any], Any], column: Sequence[Any]) -> Iterable[Any]:
    if None in column:
        return [None if value is None else write(value) for value in column]
    return map(write, column)


@cache
def _plan(model: type[models.Model]) -> tuple[str, Callable[[Any], Any], list[Callable[..., Any]]]:
    connection, meta = connections[DEFAULT_DB_ALIAS], model._meta
    fields: list[Any] = [field for field in meta.concrete_fields if field is not meta.auto_field]
    writers = []
    for field in fields:
        general = partial(field.get_db_prep_save, connection=connection)
        target = field
        while target.is_relation:
            target = target.target_field
        writers.append(_PLAIN.get(target.get_internal_type(), general))
    names = ", ".join(connection.ops.quote_name(field.column) for field in fields)
    read = itemgetter(*(field.attname for field in fields))
    return f"INSERT INTO {meta.db_table} ({names}) VALUES ", read, writers
