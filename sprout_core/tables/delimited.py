"""Split CSV and TSV into records."""

import csv
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice

from sprout_core.errors import InputError
from sprout_core.limits import limits, over_limit
from sprout_core.tables.header import (
    SAMPLE_ROWS,
    Record,
    count_expected,
    filled_records,
    find_header,
)
from sprout_core.tables.source import TableFile, row_error

_SEPARATORS = "\t;,|"
# These are common in prose, so they count only if they split out two expected names.
_RARE_SEPARATORS = ":~^\x1f "
_SNIFFED_CHARS = 20_000
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]*', re.IGNORECASE)
_UNCLOSED = "A quote opens in this row and is never closed."


def find_separator(source: TableFile, expect: Collection[str]) -> str | None:
    """The file's separator, or None if it has one column.

    The header decides, as a sniffer would split a column of sentences at their commas. Where it
    splits as well in several ways, CleverCSV chooses by the rows.
    """
    if declared := _DECLARATION.fullmatch(next(source.lines(), "")):
        return declared[1] if declared[1] not in '"\r' else None
    scores = {}
    for separator in _SEPARATORS + _RARE_SEPARATORS:
        if sample := _sample(source, separator):
            _, header = sample[find_header(sample, expect)]
            expected = count_expected(header, expect)
            if separator in _SEPARATORS or expected > 1:
                scores[separator] = (expected, len(header) > 1)
    top = max(scores.values(), default=None)
    best = [separator for separator, score in scores.items() if score == top and score[1]]
    if len(best) < 2:
        return next(iter(best), None)
    from clevercsv import Detector

    with source.text() as file:
        dialect = Detector().detect(file.read(_SNIFFED_CHARS), delimiters=best)
    return (dialect and dialect.delimiter) or best[0]


def read_records(
    source: TableFile, separator: str | None, *, strict: bool = True
) -> Iterator[Record]:
    records = _single_cells(source) if separator is None else _split(source, separator, strict)
    for number, cells in islice(records, 1):
        if not _DECLARATION.fullmatch((separator or "").join(cells)):
            yield number, cells
    yield from records


def _sample(source: TableFile, separator: str) -> list[Record]:
    """The first rows, read forgivingly: faults are reported once the separator is known."""
    sample: list[Record] = []
    with suppress(_UnreadableRowError):
        records = filled_records(read_records(source, separator, strict=False))
        sample.extend(islice(records, SAMPLE_ROWS))
    return sample


class _UnreadableRowError(InputError):
    pass


def _split(source: TableFile, separator: str, strict: bool) -> Iterator[Record]:
    # The default limit is below an item's; some limit must stay, to stop an unclosed quote.
    longest = limits().max_row_chars
    csv.field_size_limit(max(csv.field_size_limit(), min(longest, 2**31 - 1)))
    reader = csv.reader(source.lines(), delimiter=separator, skipinitialspace=True, strict=strict)
    number = 0
    try:
        for number, cells in enumerate(reader, 1):
            yield number, cells
    except csv.Error as error:
        if "end of data" in str(error):
            cause = _UNCLOSED
        elif "field limit" in str(error):
            cause = str(over_limit("max_row_chars", "A quote is never closed, or a cell's length"))
        else:
            cause = 'A quote is not closed where its cell ends. Inside quotes, write " as "".'
        raise row_error(source.name, number + 1, _UnreadableRowError(cause)) from None


def _single_cells(source: TableFile) -> Iterator[Record]:
    """One cell a line, where commas are text and quotes count only around the whole cell."""
    lines = source.lines()
    for number, line in enumerate(lines, 1):
        parts, length = [line], len(line)
        is_open = line.startswith('"') and line.count('"') % 2 == 1
        while is_open:
            parts.append(next(lines, ""))
            length += len(parts[-1])
            if not parts[-1] or length > limits().max_row_chars:
                raise row_error(source.name, number, _UNCLOSED)
            is_open = parts[-1].count('"') % 2 == 0
        cell = "".join(parts).rstrip("\r\n")
        if cell[:1] == cell[-1:] == '"' and '"' not in cell[1:-1].replace('""', ""):
            cell = cell[1:-1].replace('""', '"')
        elif len(parts) > 1:
            raise row_error(source.name, number, _UNCLOSED)
        yield number, [cell]
