"""The one reader for users' tables: CSV, TSV, JSON Lines, JSON and xlsx. See docs/files.md."""

from sprout_core.tables.cells import (
    is_blank,
    parse_boolean,
    parse_number,
    parse_strings,
    parse_text,
)
from sprout_core.tables.items import Item, ItemFile, read_items
from sprout_core.tables.labels import match_class
from sprout_core.tables.probabilities import class_columns, class_reader, probability_reader
from sprout_core.tables.questions import QuestionFile, QuestionRow, read_questions
from sprout_core.tables.table import Row, Table, read_table

__all__ = [
    "Item",
    "ItemFile",
    "QuestionFile",
    "QuestionRow",
    "Row",
    "Table",
    "class_columns",
    "class_reader",
    "is_blank",
    "match_class",
    "parse_boolean",
    "parse_number",
    "parse_strings",
    "parse_text",
    "probability_reader",
    "read_items",
    "read_questions",
    "read_table",
]
