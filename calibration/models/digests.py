"""How records are hashed. Stored ledgers depend on every detail here, so it must never change."""

import hashlib
import json
from collections.abc import Mapping
from datetime import date
from typing import Any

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
    # Every number becomes a float: a database may hand 1e20 back as an integer, or -0.0 as 0.
    plain = _AS_FLOATS.decode(to_json(value))
    return hashlib.sha256(_SORTED.encode(plain).encode()).hexdigest()


def to_json(value: Any) -> str:
    return _PLAIN.encode(value)


def _spell(value: object) -> str:
    return value.isoformat() if isinstance(value, date) else str(value)


_PLAIN = json.JSONEncoder(default=_spell)
_SORTED = json.JSONEncoder(sort_keys=True, separators=(",", ":"))
_AS_FLOATS = json.JSONDecoder(parse_int=float, parse_float=lambda text: float(text) + 0.0)
