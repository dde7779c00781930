"""Spell out a table's rows with their column headings, so that each can stand alone."""

from collections.abc import Iterator
from typing import NamedTuple

from assistant.documents.formats.parts import Part, check_length

MAX_SPAN = 64
MAX_HEADING_ROWS = 4


class Cell(NamedTuple):
    text: str
    heading: bool = False
    columns: int = 1
    rows: int = 1


def span(value: str | None, most: int = MAX_SPAN) -> int:
    """A count of merged columns or rows as a file states it, kept within reason."""
    digits = (value or "").strip()[:9]
    return min(max(int(digits), 1), most) if digits.isdecimal() else 1


def spell_out(rows: list[list[Cell]]) -> Iterator[Part]:
    """A part for each row, like "Plan: Basic; Monthly fee: €5."."""
    rows = [row for row in rows if row]
    headings: list[list[Cell]] = []
    unused: list[list[Cell]] = []
    width = max((sum(cell.columns for cell in row) for row in rows), default=0)
    marked = any(_is_heading_row(row) for row in rows if len(row) > 1)
    for number, row in enumerate(_grid(rows)):
        cells = _distinct(row)
        if not any(cell.text for cell in cells):
            continue
        if len(cells) == 1 and len(row) == width:  # A title, or a note across the table.
            yield Part("paragraph", cells[0].text)
            continue
        # Few authors mark the heading row, so a first row of short labels is taken for one.
        guessed = not (marked or headings) and number < 2 and _reads_as_headings(cells)
        if guessed or (
            _is_heading_row(cells) and (not headings or unused) and len(unused) < MAX_HEADING_ROWS
        ):
            headings.append(row)
            unused.append(cells)
        elif _is_heading_row(cells) and not unused:
            headings, unused = [row], [cells]
        else:
            unused, marked = [], True
            yield Part("row", _sentence(row, headings))
    for cells in unused:
        yield Part("row", _sentence(cells, []))


def _grid(rows: list[list[Cell]]) -> Iterator[list[Cell]]:
    """Each row with a merged cell repeated in every column and row that it covers."""
    above: dict[int, tuple[Cell, int]] = {}
    size = 0
    for number, row in enumerate(rows):
        above = {column: held for column, held in above.items() if held[1] > number}
        placed = {column: cell for column, (cell, _) in above.items()}
        column = 0
        for cell in row:
            while column in placed:
                column += 1
            for covered in range(column, column + cell.columns):
                placed[covered] = cell
                above[covered] = (cell, number + cell.rows)
            check_length(size + len(placed))
        size += len(placed)
        check_length(size)
        yield [placed.get(column) or Cell("") for column in range(max(placed) + 1)]


def _distinct(row: list[Cell]) -> list[Cell]:
    return list({id(cell): cell for cell in row}.values())


def _is_heading_row(cells: list[Cell]) -> bool:
    if len(cells) == 2 and cells[0].text and not cells[1].text:
        return False
    filled = [cell for cell in cells if cell.text]
    return bool(filled) and all(cell.heading for cell in filled) and cells[-1].heading


def _reads_as_headings(cells: list[Cell]) -> bool:
    if cells[0].heading and not cells[-1].heading:
        return False
    labels = all(0 < len(cell.text) <= 60 for cell in cells[1:])
    return labels and (len(cells) > 2 or not cells[0].text)


def _sentence(row: list[Cell], headings: list[list[Cell]]) -> str:
    labels: dict[int, list[str]] = {}
    for column, cell in enumerate(row):
        over = [line[column].text.rstrip(":") for line in headings if column < len(line)]
        labels.setdefault(id(cell), []).append(" ".join(dict.fromkeys(filter(None, over))))
    fields = [
        (", ".join(dict.fromkeys(filter(None, labels[id(cell)]))), cell.text)
        for cell in _distinct(row)
        if cell.text
    ]
    check_length(sum(len(label) + len(value) for label, value in fields))
    if len(fields) == 2 and not headings:
        fields = [(fields[0][1].rstrip(":"), fields[1][1])]
    text = "; ".join(f"{label}: {value}" if label else value for label, value in fields)
    return text if text.endswith((".", "?", "!")) else f"{text}."
