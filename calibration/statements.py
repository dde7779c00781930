"""SQL that is written once for each process, for the few statements that every decision runs.

The ORM takes several times longer to write a small statement than the database takes to run it.
"""

import json
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import chain
from operator import attrgetter
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models.expressions import RawSQL

M = TypeVar("M", bound=models.Model)

_ARGUMENT = object()
_PLAIN: dict[str, Callable[[Any], Any]] = {
    "BigAutoField": int,
    "BooleanField": bool,
    "CharField": str,
    "FloatField": float,
    "JSONField": json.dumps,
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
    return model.from_db(DEFAULT_DB_ALIAS, columns_of(model), row)


def insert(*tables: Sequence[models.Model]) -> None:
    """`bulk_create` for lists of one model each, except that no automatic id is read back."""
    connection, statements = connections[DEFAULT_DB_ALIAS], []
    for rows in filter(None, tables):
        start, read, writers = _plan(type(rows[0]))
        values = [
            [None if value is None else write(value) for write, value in zip(writers, read(row))]  # noqa: B905
            for row in rows
        ]
        statements.append((start, f"({', '.join(['%s'] * len(writers))})", values))
        for row in rows:
            row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    if not statements:
        return
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            for start, marks, values in statements:
                cursor.executemany(start + marks, values)
            return
        # All in one trip to the server, since the project is locked meanwhile.
        sql = [start + ", ".join([marks] * len(values)) for start, marks, values in statements]
        cursor.execute("; ".join(sql), [*chain(*chain(*(values for *_, values in statements)))])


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
    read = attrgetter(*(field.attname for field in fields))
    return f"INSERT INTO {meta.db_table} ({names}) VALUES ", read, writers
