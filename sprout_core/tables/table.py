"""A file of rows, whatever its format."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from sprout_core.errors import InputError
from sprout_core.tables import delimited, objects, workbook
from sprout_core.tables.cells import shown
from sprout_core.tables.header import Grid, Record, find_header, first_records, fold
from sprout_core.tables.source import TableFile, row_error

T = TypeVar("T")
_EMPTY = "The file is empty."


@dataclass(slots=True)
class Row:
    file: str
    number: int
    """The row in a spreadsheet, the line in JSON Lines, or the place in a JSON array."""
    values: dict[str, Any]
    """Strings from CSV and xlsx. From JSON, any values, under only the keys that this row has."""

    def error(self, cause: str | InputError) -> InputError:
        return row_error(self.file, self.number, cause)

    def read(self, column: str | None, parse: Callable[[Any], T]) -> T:
        """Parse a cell, naming its place on failure. A missing column reads as a blank cell."""
        try:
            return parse(None if column is None else self.values.get(column))
        except InputError as error:
            raise self.error(type(error)(f"{column} {error}")) from None


@dataclass
class Table:
    """Rows that are read from the file afresh on each iteration, and never held together."""

    name: str
    digest: str
    columns: list[str]
    row_count: int
    is_json: bool
    notices: list[str]
    _read: Callable[[], Iterator[tuple[int, dict[str, Any]]]] = field(repr=False)
    named: dict[str, str] = field(default_factory=dict)
    """Columns that the user named, by the usual name of what they hold."""

    def __iter__(self) -> Iterator[Row]:
        return (Row(self.name, number, values) for number, values in self._read())

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.name}: {cause}")

    def notify(self, notice: str) -> None:
        if notice not in self.notices:
            self.notices.append(notice)

    def find(self, *names: str) -> str | None:
        """The column for the first of `names` that has one, however it is cased and spaced."""
        for name in map(fold, names):
            if name in self.named:
                return self.named[name]
            taken = self.named.values()
            found = [one for one in self.columns if fold(one) == name and one not in taken]
            if len(found) > 1:
                raise self.error(f"The columns {found[0]!r} and {found[1]!r} both mean {name}.")
            if found:
                return found[0]
        return None

    def require(self, *names: str) -> str:
        """Like `find`, but a missing column is refused."""
        column = self.find(*names)
        if column is None:
            raise self.error(f"There is no {' or '.join(names)} column. {self.describe_columns()}")
        return column

    def describe_columns(self) -> str:
        more = " and more" if len(self.columns) > 12 else ""
        return f"The columns are {', '.join(map(shown, self.columns[:12])) or 'none'}{more}."


def read_table(
    path: Path, *, expect: Collection[str] = (), named: Mapping[str, str] | None = None
) -> Table:
    """Open a table and check the shape of every row, so that a broken file fails before any work.

    `expect` names columns, any of which marks the header row when there are titles above it.
    `named` gives columns that go by other names, such as `{"answer": "Reply"}`.
    """
    return open_table(TableFile(Path(path)), expect, named)


def open_table(
    source: TableFile, expect: Collection[str], named: Mapping[str, str] | None = None
) -> Table:
    named = named or {}
    expect = [*expect, *named.values()]
    if workbook.holds_workbook(source):
        title, notices = workbook.choose_sheet(source, expect)
        workbook.check_formulas(source, title)
        records = partial(workbook.read_sheet, source, title)
        table = _from_records(source, records, expect, padded=False)
        table.notices += notices
    elif objects.holds_json(source):
        table = _from_objects(source)
        table.notices += source.notices()
    else:
        records = partial(delimited.read_records, source, delimited.find_separator(source, expect))
        table = _from_records(source, records, expect, padded=True)
        table.notices += source.notices()
    if not table.row_count:
        raise table.error("The file has a header but no rows." if table.columns else _EMPTY)
    table.named = {role: table.require(name) for role, name in named.items()}
    if len(set(table.named.values())) < len(named):
        raise table.error("One column was named for two purposes.")
    return table


def _from_records(
    source: TableFile,
    records: Callable[[], Iterator[Record]],
    expect: Collection[str],
    padded: bool,
) -> Table:
    sample = first_records(records())
    if not sample:
        raise source.error(_EMPTY)
    grid = Grid(source.name, sample, find_header(sample, expect), padded)
    count = sum(1 for _ in grid.rows(records()))
    return Table(
        source.name,
        source.digest,
        grid.columns,
        row_count=count,
        is_json=False,
        notices=grid.notices(),
        _read=lambda: grid.rows(records()),
    )


def _from_objects(source: TableFile) -> Table:
    keys: dict[str, Any] = {}
    count = 0
    for _, values in objects.read_objects(source):
        keys.update(dict.fromkeys(values))
        count += 1
    return Table(
        source.name,
        source.digest,
        list(keys),
        row_count=count,
        is_json=True,
        notices=[],
        _read=partial(objects.read_objects, source),
    )
