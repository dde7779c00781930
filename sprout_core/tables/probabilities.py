"""Read probabilities, whose scale only the whole column can show."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import Any, Literal

from sprout_core.errors import InputError
from sprout_core.tables.cells import parse_number, shown
from sprout_core.tables.table import Row, Table

Prefix = Literal["p", "logit"]


def parse_probability(value: Any, *, percent: bool = False) -> float | None:
    """A number from 0 to 1, or None for a blank. `percent` is the scale of a cell with no sign."""
    if isinstance(value, str) and "%" in value:
        digits = value.strip().removesuffix("%")
        number, percent = parse_number(digits if digits.strip() else value), True
    else:
        number = parse_number(value)
    if number is None:
        return None
    if not 0 <= number <= (100 if percent else 1):
        raise InputError(f"must be from 0 to 1, or from 0% to 100%, not {shown(value)}.")
    # Dividing would put 0.7% a hair off 0.007, and so at times in another bin.
    return float(Decimal(repr(number)).scaleb(-2)) if percent else number


def probability_reader(table: Table, column: str) -> Callable[[Row], float | None]:
    """Settle a column's scale in one pass over the table, and return a reader for its cells."""
    parse = partial(parse_probability, percent=_holds_percentages(table, column))
    return lambda row: row.read(column, parse)


def class_columns(table: Table, prefix: Prefix) -> dict[str, str]:
    """Each class's `p_<class>` or `logit_<class>` column, by the class's name as written."""
    found: dict[str, str] = {}
    for column in table.columns:
        head, name = column.strip()[: len(prefix) + 1], column.strip()[len(prefix) + 1 :].strip()
        is_class = name and head.lower() in (f"{prefix}_", f"{prefix} ", f"{prefix}-")
        if is_class and found.setdefault(name, column) != column:
            raise table.error(f"The columns {found[name]!r} and {column!r} name the same class.")
    return found


def class_reader(table: Table, prefix: Prefix) -> Callable[[Row], dict[str, float] | None]:
    """A reader for a row's probabilities or logits by class: all of them, or None if all blank."""
    columns = class_columns(table, prefix)
    parse: Callable[[Any], float | None] = parse_number
    if prefix == "p":
        parse = partial(parse_probability, percent=_rows_sum_to_100(table, columns))

    def read(row: Row) -> dict[str, float] | None:
        found = {
            name: number
            for name, column in columns.items()
            if (number := row.read(column, parse)) is not None
        }
        if found and len(found) < len(columns):
            blank = next(column for name, column in columns.items() if name not in found)
            raise row.error(f"{blank} is blank, though other classes have a value.")
        return found or None

    return read


def _unsigned(row: Row, column: str) -> float | None:
    """A cell's number, unless a per cent sign already gives its scale."""
    value = row.values.get(column)
    return None if isinstance(value, str) and "%" in value else row.read(column, parse_number)


def _holds_percentages(table: Table, column: str) -> bool:
    above_one = ones = fractions = 0
    largest, all_whole = 0.0, True
    first_fraction: Row | None = None
    for row in table:
        number = _unsigned(row, column)
        if number is None or number <= 0:
            continue
        if number > 1:
            above_one += 1
            largest, all_whole = max(largest, number), all_whole and number.is_integer()
        elif number == 1:
            ones += 1
        else:
            fractions += 1
            first_fraction = first_fraction or row
    # A column that stops at 10 is a rating or a slip; as percentages it would be nonsense.
    if largest <= 10 or above_one <= ones + fractions:
        if "%" in column and not above_one and first_fraction:
            return False  # Spreadsheets store 85% as 0.85, whatever the heading says.
        if "%" not in column:
            return False
    elif first_fraction and "%" not in column and (all_whole or fractions > above_one / 10):
        raise first_fraction.error(
            f"{column} is {shown(first_fraction.values[column])} among percentages. "
            "Use one scale, or write % after each percentage."
        )
    if above_one or ones:
        table.notify(f"{column} was read as percentages.")
    return True


def _rows_sum_to_100(table: Table, columns: Mapping[str, str]) -> bool:
    """Most classes get under 1% of a row, so the sums tell the scale where the cells cannot."""
    totals = (sum(_unsigned(row, column) or 0 for column in columns.values()) for row in table)
    sample = list(islice(filter(None, totals), 1_000))
    percent = sum(90 <= total <= 110 for total in sample) > len(sample) / 2
    if percent:
        table.notify("The class probabilities were read as percentages.")
    return percent
