"""Read a file of traces, for `sprout trace`."""

from dataclasses import dataclass
from pathlib import Path

from confessions.traces.alignment import check_texts
from sprout_core.errors import InputError
from sprout_core.tables import parse_strings, parse_text, probability_reader, read_table


@dataclass(frozen=True)
class TraceRow:
    number: int
    question: str
    trace: str
    answer: str
    confidence: float | None
    references: list[str]


def read_traces(path: Path) -> tuple[list[TraceRow], list[str]]:
    """Every row, checked, and notices about how the file was read."""
    table = read_table(path, expect=("trace", "answer"))
    trace, answer = table.require("trace"), table.require("answer")
    question, references = table.find("question"), table.find("references", "reference")
    confidence = table.find("confidence")
    read_confidence = probability_reader(table, confidence) if confidence else lambda row: None
    rows = []
    for row in table:
        for column in (trace, answer):
            if column not in row.values:
                raise row.error(f'{column} is missing. Write "{column}": "" if there is none.')
        found = TraceRow(
            number=row.number,
            question=row.read(question, parse_text),
            trace=row.read(trace, parse_text),
            answer=row.read(answer, parse_text),
            confidence=read_confidence(row),
            references=row.read(references, parse_strings),
        )
        try:
            check_texts(found.trace, found.answer, found.question, found.references)
        except InputError as error:
            raise row.error(error) from None
        rows.append(found)
    if references is None and any(row.confidence is not None for row in rows):
        table.notify("There is no references column, so every answer counts as wrong.")
    return rows, table.notices
