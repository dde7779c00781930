"""The names of classes, which two programs seldom spell alike."""

import re
import unicodedata
from collections.abc import Collection

from sprout_core.tables.cells import shown
from sprout_core.tables.header import fold
from sprout_core.tables.table import Table

# What R, pandas, spreadsheets and databases write where there is no value.
_MISSING = {"na", "n/a", "#n/a", "<na>", "nan", "null", r"\n"}
_WHOLE = re.compile(r"([+-]?\d+)[.,]0+")
# As transformers, fastText, PyTorch and NumPy print a class.
_WRAPPED = re.compile(r"(?:label|class)_?(\d+)|_label_(.+)|tensor\((\d+)\.?\)|\[(\d+)\]|b'(.+)'")
_TRUTH = {"true": "1", "yes": "1", "false": "0", "no": "0"}


def spelling(name: str) -> str:
    """What two spellings of one name have in common."""
    whole = _WHOLE.fullmatch(name)
    return whole[1] if whole else unicodedata.normalize("NFKC", name).casefold()


def bare_name(name: str) -> str:
    """Looser than `spelling`: LABEL_1, TRUE and 1 are the same, as are Not spam and not_spam."""
    plain = spelling(name)
    plain = plain if plain.startswith("-") else fold(plain)
    wrapped = _WRAPPED.fullmatch(plain)
    return wrapped[wrapped.lastindex or 0] if wrapped else _TRUTH.get(plain, plain)


def match_class(label: str, classes: Collection[str]) -> str | None:
    """The one class that `label` names, however it is spelled."""
    if label in classes:
        return label
    for key in (spelling, bare_name):
        wanted = key(label)
        if found := [name for name in classes if key(name) == wanted]:
            return found[0] if len(found) == 1 else None
    return None


def is_missing(label: str, *, classes_known: bool = True) -> bool:
    """Whether a label that names none of the model's classes stands for no label.

    `None` is a common name for a class, so it counts only if the classes are known.
    """
    return label.casefold() in _MISSING or (classes_known and label == "None")


def notify_missing(table: Table, column: str, label: str) -> None:
    table.notify(f"{shown(label)} in {column} was read as no label.")


def notify_matched(table: Table, column: str, name: str, match: str) -> None:
    """Tell of a match that goes beyond letter case, once for the column."""
    start = f"The classes are spelled another way in {column}:"
    told = any(notice.startswith(start) for notice in table.notices)
    if not told and spelling(name) != spelling(match):
        table.notify(f"{start} {shown(name)} was read as {shown(match)}, and so on.")


def class_of(table: Table, column: str, label: str, classes: Collection[str]) -> str | None:
    """The class that a cell of `column` names: empty for a missing value, None if unknown."""
    if match := match_class(label, classes):
        if match != label:
            notify_matched(table, column, label, match)
        return match
    if is_missing(label):
        notify_missing(table, column, label)
        return ""
    return None


def listed(names: Collection[str]) -> str:
    return ", ".join(map(shown, sorted(names)[:5])) + (" and more" if len(names) > 5 else "")
