"""How records are hashed. Stored ledgers depend on every detail here, so it must never change."""

import hashlib
import json
from collections.abc import Mapping
from datetime import date, datetime
from typing import Any
from uuid import UUID

Fields = Mapping[str, Any]

FORMAT = 1


def first_hash(project: str) -> str:
    return digest(["sprout ledger", FORMAT, project])


def next_hash(previous: str, sequence: int, kind: str, record: Fields, text_digest: str) -> str:
    return digest([previous, sequence, kind, filled(record), text_digest])


def digest_texts(texts: Mapping[str, Fields]) -> str:
    """Of a record's personal text, by table. Each row has a salt, and is erased with it."""
    return digest({table: filled(row) for table, row in texts.items()}) if texts else ""


def filled(fields: Fields) -> dict[str, Any]:
    """Without the empty fields, so that a column added later alters no earlier record."""
    return {name: value for name, value in fields.items() if value}


def digest(value: Any) -> str:
    try:
        plain = _as_floats_quickly(value)
    except (TypeError, OverflowError):  # A key that is no string, or a vast integer.
        plain = as_floats(value)
    return hashlib.sha256(_SORTED.encode(plain).encode()).hexdigest()


def as_floats(value: Any) -> Any:
    """Every number becomes a float: a database may hand 1e20 back as an integer, or -0.0 as 0."""
    return _AS_FLOATS.decode(to_json(value))


def _as_floats_quickly(value: Any) -> Any:
    """`as_floats`, with no round through JSON for the usual types."""
    kind = type(value)
    if kind is dict and "".join(value).isascii():
        return {k: v if type(v) in _KEPT else _as_floats_quickly(v) for k, v in value.items()}
    if kind is list:
        return [v if type(v) in _KEPT else _as_floats_quickly(v) for v in value]
    if kind is float or kind is int:
        return value + 0.0
    if value is None or kind is bool or isinstance(value, str):
        return value
    return _spell(value) if kind is UUID or kind is datetime else as_floats(value)


def to_json(value: Any) -> str:
    return _PLAIN.encode(value)


def _spell(value: object) -> str:
    return value.isoformat() if isinstance(value, date) else str(value)


_KEPT = frozenset({str, bool, type(None)})
_PLAIN = json.JSONEncoder(default=_spell)
_SORTED = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False)
_AS_FLOATS = json.JSONDecoder(parse_int=float, parse_float=lambda text: float(text) + 0.0)
