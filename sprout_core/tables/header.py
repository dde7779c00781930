"""Find the header among a sheet's first rows, and hold the rows below it to its shape."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from sprout_core.tables.cells import shown
from sprout_core.tables.source import row_error

Record = tuple[int, list[str]]
"""A row's number, counting blank rows as a spreadsheet does, and its cells."""

SAMPLE_ROWS = 100
_NUMBER = re.compile(r"\s*[+-]?[\d.,]*\d(?:[eE][+-]?\d+)?\s*%?\s*")


def fold(name: str) -> str:
    """A column's name without what people vary: case, spacing, and a trailing per cent sign."""
    name = unicodedata.normalize("NFKC", name).strip().removesuffix("(%)").removesuffix("%").strip()
    return re.sub(r"[\s_-]+", "_", name.casefold())


def filled_records(records: Iterable[Record]) -> Iterator[Record]:
    return (record for record in records if any(map(str.strip, record[1])))


def first_records(records: Iterable[Record]) -> list[Record]:
    return list(islice(filled_records(records), SAMPLE_ROWS))


def count_expected(cells: list[str], expect: Collection[str]) -> int:
    return len({fold(cell) for cell in cells if len(cell) < 200} & set(map(fold, expect)))


def find_header(sample: Sequence[Record], expect: Collection[str]) -> int:
    """The header's index in `sample`, which holds a sheet's first rows that are not blank."""
    # A title may be an expected word too, but then it stands alone in its row.
    scores = [(count_expected(cells, expect), len(_filled(cells)) > 1) for _, cells in sample]
    if max(scores)[0]:
        return scores.index(max(scores))
    usual = Counter(_extent(cells) for _, cells in reversed(sample)).most_common(1)[0][0]
    for index, (_, cells) in enumerate(sample):
        if _extent(cells) >= usual and len(_filled(cells)) > 1:
            if index and _follows_titles(sample, index):
                return index
            break
    several = [index for index, (_, cells) in enumerate(sample) if len(_filled(cells)) > 1]
    return several[0] if several and _follows_titles(sample, several[0]) else 0


def _follows_titles(sample: Sequence[Record], index: int) -> bool:
    """Whether the rows above `index` are titles, rather than a narrow header and its data."""
    number, cells = sample[index]
    names = _filled(cells)
    if any(_NUMBER.fullmatch(name) or name.rstrip().endswith(("?", ".", "!")) for name in names):
        return False
    above, below = sample[:index], sample[index + 1 :]
    if not above or not below:
        return not above
    if all(len(_filled(title)) == 1 for _, title in above):
        return sum(len(row) == len(cells) for _, row in below) > len(below) / 2
    return above[-1][0] < number - 1 or any(map(_NUMBER.fullmatch, below[0][1]))


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]


def _extent(cells: list[str]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if cell.strip()), default=0)


@dataclass
class Grid:
    """A sheet's columns, and the rule that turns the records under its header into values."""

    name: str
    sample: Sequence[Record]
    header_index: int
    padded: bool
    """Whether every row writes out its empty last cells, as CSV does and xlsx does not."""

    def __post_init__(self) -> None:
        self.number, cells = self.sample[self.header_index]
        self._header = [cell.strip() for cell in cells]
        self._named = {name: index for index, name in enumerate(self._header) if name}
        self.columns = list(self._named)
        if all(map(_NUMBER.fullmatch, self.columns)):
            raise row_error(self.name, self.number, "A header row must name the columns.")
        for name, count in Counter(filter(None, self._header)).items():
            if count > 1:
                raise row_error(self.name, self.number, f"Two columns are called {shown(name)}.")

    def notices(self) -> list[str]:
        notices = []
        if self.header_index:
            notices.append(f"Row {self.number} was read as the header; those above were skipped.")
        start = self._named[self.columns[0]]
        if any(_filled(cells[:start]) for _, cells in self.sample[self.header_index :]):
            notices.append(f"Cells to the left of {self.columns[0]} have no heading: skipped.")
        return notices

    def rows(self, records: Iterable[Record]) -> Iterator[tuple[int, dict[str, str]]]:
        columns, positions = self.columns, list(self._named.values())
        start, end = positions[0], positions[-1] + 1
        gaps = [index for index in range(start, end) if not self._header[index]]
        # Some programs end each row, or only the header, with a separator.
        first_row = self.sample[self.header_index + 1 :][:1]
        widths = {end, len(self._header), *(max(end, len(cells)) for _, cells in first_row)}
        header = [name.casefold() for name in columns]
        for number, cells in filled_records(records):
            if number <= self.number or cells == ["```"]:  # The end of a pasted code block.
                continue
            width = len(cells)
            if width != end or gaps or start:
                cells = cells + [""] * (end - width)
                if (self.padded and width not in widths) or _filled(cells[end:]):
                    raise row_error(self.name, number, self._ragged(width, end))
                if stray := [index + 1 for index in gaps if cells[index].strip()]:
                    raise row_error(self.name, number, f"Column {stray[0]} has no heading.")
                cells = [cells[index] for index in positions]
            if cells[0].strip().casefold() == header[0] and header == [
                cell.strip().casefold() for cell in cells
            ]:
                continue
            yield number, dict(zip(columns, cells, strict=True))

    def _ragged(self, width: int, end: int) -> str:
        cause = f"The header in row {self.number} names {end} columns, but this row has {width}."
        if self.padded and width > end:
            return f"{cause} Put quotes around a cell that holds the separator."
        return cause
