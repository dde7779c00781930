"""Read an Excel workbook's cells as the text that a CSV export would hold, but unrounded."""

import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from copy import copy
from datetime import datetime, time
from typing import Any

from sprout_core.errors import InputError
from sprout_core.limits import check_limit
from sprout_core.strings import clean
from sprout_core.tables.header import Record, count_expected, first_records
from sprout_core.tables.source import TableFile, row_error

_SMALL_BYTES = 10_000_000  # A small workbook may be as repetitive as it likes.


def holds_workbook(source: TableFile) -> bool:
    return source.start.startswith(b"PK\x03\x04")


def choose_sheet(source: TableFile, expect: Collection[str]) -> tuple[str, list[str]]:
    """The first visible sheet with the most expected columns, and a notice if there are more."""
    _check_unpacking(source)
    scores = {}
    with _open(source, results=True) as book:
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible" and (sample := first_records(_records(sheet))):
                scores[sheet.title] = max(count_expected(cells, expect) for _, cells in sample)
    if not scores:
        raise source.error("The file is empty.")
    title = max(scores, key=scores.__getitem__)
    return title, [f"Only the sheet {title!r} was read."] if len(scores) > 1 else []


def read_sheet(source: TableFile, title: str) -> Iterator[Record]:
    with _open(source, results=True) as book:
        yield from _records(book[title])


def check_formulas(source: TableFile, title: str) -> None:
    """Refuse formulas that were saved without a result, which would read as blank cells."""
    with _open(source, results=False) as book:
        formulas = {
            cell.coordinate for row in _rows(book[title]) for cell in row if cell.data_type == "f"
        }
    if not formulas:
        return
    with _open(source, results=True) as book:
        for row in _rows(book[title]):
            for cell in row:
                unset = cell.value is None and cell.data_type == "n"
                if unset and getattr(cell, "coordinate", None) in formulas:
                    cause = f"The formula in {cell.coordinate} has no saved result."
                    raise row_error(source.name, cell.row, f"{cause} Save it from a spreadsheet.")


def _check_unpacking(source: TableFile) -> None:
    """openpyxl unpacks all but the sheets into memory, so sizes are checked before it starts."""
    with source.binary() as file, _refusing_damage(source), zipfile.ZipFile(file) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        check_limit("max_table_bytes", unpacked, f"{source.name}: The unpacked size in bytes")
        if unpacked > _SMALL_BYTES:
            ratio = unpacked // source.path.stat().st_size
            check_limit("max_unpacking_ratio", ratio, f"{source.name}: Its growth on unpacking")
        for member in archive.infolist():
            _check_stated_size(archive, member)


def _check_stated_size(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile("No spreadsheet packs this way, and it unpacks without a bound.")
    longer = copy(member)
    longer.file_size += 1  # Reading stops at this size.
    with archive.open(longer) as part:
        if sum(map(len, iter(lambda: part.read(65_536), b""))) != member.file_size:
            raise zipfile.BadZipFile("A part is not of the size that it states.")


@contextmanager
def _open(source: TableFile, *, results: bool) -> Iterator[Any]:
    from openpyxl import load_workbook

    with source.binary() as file, _refusing_damage(source):
        with warnings.catch_warnings(action="ignore"):  # About styles and other extras.
            book = load_workbook(file, read_only=True, data_only=results, keep_links=False)
        with closing(book):
            yield book


@contextmanager
def _refusing_damage(source: TableFile) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except MemoryError:
        raise source.error("The workbook does not fit in memory. Save it as CSV.") from None
    except Exception as error:  # openpyxl passes on whatever a damaged file sets off.
        raise source.error("The file is damaged, or is not an xlsx workbook.") from error


def _rows(sheet: Any, *, values_only: bool = False) -> Any:
    sheet.reset_dimensions()  # Some programs state too small a range, which would drop rows.
    return sheet.iter_rows(values_only=values_only)


def _records(sheet: Any) -> Iterator[Record]:
    for number, row in enumerate(_rows(sheet, values_only=True), 1):
        yield number, [_as_text(value) for value in row]


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return clean(value.replace("_x000D_", "\r"))
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return "" if value is None else str(value)
