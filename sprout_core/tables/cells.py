"""Read one cell: a string from a spreadsheet, or any JSON value.

A parser's message completes a sentence that starts with the column's name; `Row.read` adds that,
the file and the row.
"""

import ast
import json
import math
import re
import warnings
from typing import Any

from sprout_core.errors import InputError
from sprout_core.jsontext import MalformedJSONError, parse_json
from sprout_core.strings import clean
from sprout_core.text.sources import source_text

_TRUE = """true t yes y correct right pass ✓ ✔ wahr ja vrai oui verdadero sí si verdadeiro sim vero
    waar sant sand sann tosi prawda tak pravda igaz doğru истина да"""
_FALSE = """false f no n incorrect wrong fail ✗ ✘ falsch nein faux non falso não onwaar nee nej
    falskt falsk usann epätosi fałsz nie nepravda hamis yanlış yanliş ложь нет"""
_BOOLEANS: dict[str, bool | None] = {
    **dict.fromkeys(["1", *_TRUE.split()], True),
    **dict.fromkeys(["0", *_FALSE.split()], False),
    **dict.fromkeys(["", "na", "n/a", "#n/a", "<na>", "nan", "null"]),
}
_GROUPED_BY_COMMA = re.compile(r"[+-]?[1-9]\d{0,2}(?:(?:,\d{3})+\.\d+|(?:,\d{3}){2,})")
_GROUPED_BY_POINT = re.compile(r"[+-]?[1-9]\d{0,2}(?:\.\d{3})+,\d+")
_GROUPED_BY_SPACE = re.compile(r"[+-]?[1-9]\d{0,2}(?:[\s'’]\d{3})+(?:[.,]\d+)?")
_PLAIN_SIGNS = str.maketrans("−－．，", "--.,")
_OPENS_STRUCTURE = re.compile(r"""[\[{]\s*["'“‘{]""")
_OPENS_OBJECTS = re.compile(r"""\s*\[\s*\{\s*["']""")
_OPENS_NESTED = re.compile(r"""\s*[\[{]\s*(?:["'“‘{\[\]]|[\d.]+\s*(?:,|]\s*$))""")
# NumPy leaves out the commas, and Python would join such strings into one.
_JOINED_STRINGS = re.compile(r"""["']\s+["']""")
_STRING = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_NUMPY_ITEM = rf"(?:{_STRING}|np\.str_\({_STRING}\))"
# An array as NumPy prints it, or a list that was made from one.
_NUMPY_ARRAY = re.compile(
    rf"(?:array\()?\[\s*{_NUMPY_ITEM}(?:(?:\s*,\s*|\s+){_NUMPY_ITEM})*+\s*\]"
    r"(?:(?:,\s*dtype=[^()]+)?\))?"
)
# What R and spreadsheets write for a missing number.
_NO_NUMBER = ("NA", "N/A", "#N/A", "<NA>")


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def shown(value: Any) -> str:
    """A value as a message quotes it."""
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def parse_text(value: Any) -> str:
    """A cell as text. Numbers and booleans are spelled as in JSON; null is empty."""
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        raise InputError(f"must be text, not {shown(value)}.")
    return "" if value is None else str(value).lower()


def parse_number(value: Any) -> float | None:
    """A finite number, or None for a blank. A lone comma is a decimal comma."""
    try:
        number = float(value)
    except (TypeError, ValueError):
        if is_blank(value) or value in _NO_NUMBER:
            return None
        number = _local_number(value) if isinstance(value, str) else math.nan
    # Python alone would read True as 1 and "1_0" as 10.
    lenient = "_" in value if isinstance(value, str) else isinstance(value, bool)
    if lenient or not math.isfinite(number):
        raise InputError(f"must be a finite number, not {shown(value)}.")
    return number


def parse_boolean(value: Any) -> bool | None:
    """True or false as people and spreadsheets write them, or None for a blank."""
    word = "" if value is None else str(value).strip().lower()
    if word in _BOOLEANS:
        return _BOOLEANS[word]
    number = _local_number(word)
    if number not in (0, 1):
        raise InputError(f"must be true or false (or yes or no, 1 or 0), not {shown(value)}.")
    return number == 1


def parse_strings(value: Any) -> list[str]:
    """A list of strings. A cell that holds no list is one item, and a blank one is none."""
    if is_blank(value):
        return []
    unpacked = parse_structure(value, list)
    members = unpacked if isinstance(unpacked, list) else [unpacked]
    if any(member is None or isinstance(member, list | dict) for member in members):
        raise InputError(f"must be a list of strings, not {shown(value)}.")
    return [parse_text(member) for member in members]


def parse_sources(value: Any) -> list[str]:
    """Like `parse_strings`, but a source may be an object that holds its text, or a record."""
    if not isinstance(value, list | dict) and not _OPENS_OBJECTS.match(str(value)):
        return parse_strings(value)
    members = parse_nested(value)
    try:
        return [source_text(m) if isinstance(m, dict) else parse_strings([m])[0] for m in members]
    except InputError:
        raise InputError(f"must be a list of strings or objects, not {shown(value)}.") from None


def parse_nested(value: Any) -> list[Any]:
    """A list that may hold lists or objects, as JSON or pandas writes it. Else one item or none."""
    if isinstance(value, str) and _OPENS_NESTED.match(value):
        try:
            value = parse_json(value)
        except MalformedJSONError as error:
            if (value := _nested_literal(value.strip())) is None:
                raise InputError(f"starts like JSON but cannot be read. {error}") from None
        except InputError as error:
            raise type(error)(f"cannot be read. {error}") from None
    if is_blank(value):
        return []
    return value if isinstance(value, list) else [value]


def _nested_literal(text: str) -> Any:
    if _JOINED_STRINGS.search(text):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return parse_json(json.dumps(ast.literal_eval(text)))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None


def parse_structure(value: Any, kind: type[list[Any]] | type[dict[str, Any]]) -> Any:
    """The list or object written in a cell, or else the cell as it is."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    opening, closing = ("[", "]") if kind is list else ("{", "}")
    if kind is list and not text.startswith('["') and (strings := _numpy_strings(text)):
        return strings
    if not text.startswith(opening):
        return value
    try:
        return parse_json(text)
    except MalformedJSONError as error:
        if not _OPENS_STRUCTURE.match(text):
            return value  # Prose, such as "[1] Smith, 2020".
        if strings := _numpy_strings(text):
            return strings
        if text.endswith(closing) and (literal := _python_literal(text)) is not None:
            return literal
        raise InputError(f"starts like JSON but cannot be read. {error}") from None
    except InputError as error:
        raise type(error)(f"cannot be read. {error}") from None


def _numpy_strings(text: str) -> list[str] | None:
    if not _NUMPY_ARRAY.fullmatch(text):
        return None
    quoted = re.findall(_STRING, text[: text.rindex("]")])
    try:
        with warnings.catch_warnings(action="ignore"):
            return [clean(ast.literal_eval(one)) for one in quoted]
    except (ValueError, SyntaxError):
        return None


def _python_literal(text: str) -> Any:
    """A flat list or dictionary as pandas writes it into a cell, or None."""
    if _JOINED_STRINGS.search(text):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            literal = ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return None
    members = [*literal, *literal.values()] if isinstance(literal, dict) else literal
    if not all(isinstance(member, str | int | float) for member in members):
        return None
    if isinstance(literal, dict):
        return {clean(str(key)): clean(str(member)) for key, member in literal.items()}
    return [clean(str(member)) for member in literal] if isinstance(literal, list) else None


def _local_number(text: str) -> float:
    text = text.translate(_PLAIN_SIGNS).strip().removeprefix("'")
    if _GROUPED_BY_COMMA.fullmatch(text):
        text = text.replace(",", "")
    elif _GROUPED_BY_POINT.fullmatch(text):
        text = text.replace(".", "")
    elif _GROUPED_BY_SPACE.fullmatch(text):
        text = re.sub(r"[\s'’]", "", text)
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan
