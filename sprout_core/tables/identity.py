"""What questions and items have in common: a key, tags, and whose data they are."""

import hashlib
import unicodedata
from collections.abc import Collection
from typing import Any

from sprout_core.errors import InputError
from sprout_core.tables.cells import is_blank, parse_structure, parse_text, shown
from sprout_core.tables.header import fold
from sprout_core.tables.table import Row, Table


def row_key(digest: str, number: int, identifier: str | None = None) -> str:
    """32 hex digits that stay the same when the row is imported again."""
    identity = f"id:{identifier}" if identifier else f"row:{digest}:{number}"
    return hashlib.sha256(identity.encode()).hexdigest()[:32]


def parse_name(value: Any) -> str | None:
    """A short value that is compared with others, so its accents get one spelling."""
    return unicodedata.normalize("NFC", parse_text(value).strip()) or None


class Keys:
    """Gives each row of one pass its key, and refuses an id that comes twice."""

    def __init__(self, table: Table) -> None:
        self._digest = table.digest
        self._id = table.find("id")
        self._external_id = table.find("external_id")
        self._seen: dict[str, int] = {}

    def read(self, row: Row) -> tuple[str, str | None]:
        """The row's key and external id."""
        identifier = row.read(self._id, parse_name)
        if identifier and (first := self._seen.setdefault(identifier, row.number)) != row.number:
            raise row.error(f"The id {shown(identifier)} is also in row {first}.")
        external_id = row.read(self._external_id, parse_name) or identifier
        return row_key(self._digest, row.number, identifier), external_id


class Tags:
    """Reads a row's `tags` object, and its plain values in columns that have no other use."""

    def __init__(self, table: Table, used: Collection[str | None]) -> None:
        self._tags = table.find("tags")
        taken = {*used, self._tags, table.find("id"), table.find("external_id")}
        self._names = {column: fold(column) for column in table.columns if column not in taken}
        if len(set(self._names.values())) < len(self._names):
            for name in self._names.values():
                table.find(name)  # Refuses the pair that differ only in case or spacing.

    @property
    def spare_columns(self) -> list[str]:
        return list(self._names)

    def read(self, row: Row) -> dict[str, str]:
        tags = {
            name: text
            for column, value in row.values.items()
            if (name := self._names.get(column))
            and not isinstance(value, list | dict)
            and (text := parse_name(value))
        }
        return tags | row.read(self._tags, _parse_tags) if self._tags else tags


def _parse_tags(value: Any) -> dict[str, str]:
    if is_blank(value):
        return {}
    tags = parse_structure(value, dict)
    if isinstance(tags, str):
        return {"tags": tags.strip()}  # A spreadsheet's own column of that name.
    if not isinstance(tags, dict) or any(isinstance(tag, list | dict) for tag in tags.values()):
        raise InputError(f'must be an object such as {{"team": "sales"}}, not {shown(value)}.')
    return {name: text for name, tag in tags.items() if (text := parse_name(tag))}
