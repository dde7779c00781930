"""Stream the objects in JSON Lines, a JSON array, or objects printed over several lines."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, TextIO

from sprout_core.errors import InputError
from sprout_core.jsontext import parse_json
from sprout_core.limits import check_limit, over_limit
from sprout_core.tables.source import TableFile, row_error

_BLOCK = 65_536
_OPENING = re.compile(r'\s*(?:\{\s*["}]|\[\s*[{\]])')
# Finds where a value ends, and keeps nothing of it.
_SKIMMER = json.JSONDecoder(object_pairs_hook=bool, parse_int=bool, parse_float=bool, strict=False)
_NOT_SPACE = re.compile(r"\S")
_NOT_OBJECT = 'Each row must be a JSON object, such as {"question": "..."}.'


def holds_json(source: TableFile) -> bool:
    if source.path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        return True
    return _OPENING.match(_start(source)) is not None


def read_objects(source: TableFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object, with its line in JSON Lines and otherwise its place, counted from 1."""
    texts = _lines(source) if _is_one_per_line(source) else _values(source)
    for number, text in texts:
        try:
            value = parse_json(text)
        except InputError as error:
            raise row_error(source.name, number, error) from None
        if not isinstance(value, dict):
            raise row_error(source.name, number, _NOT_OBJECT)
        yield number, value


def _start(source: TableFile) -> str:
    with source.text() as file:
        return file.read(_BLOCK).lstrip()


def _is_one_per_line(source: TableFile) -> bool:
    start = _start(source)
    if not start.startswith("{"):
        return not start.startswith("[")
    first, *second = (text for _, text in islice(_lines(source), 2))
    return not second or second[0].startswith("{") or first.count("{") == first.count("}")


def _lines(source: TableFile) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(source.lines(), 1):
        if (text := line.strip()) and not text.startswith("```"):
            yield number, text


def _values(source: TableFile) -> Iterator[tuple[int, str]]:
    with source.text() as file:
        scanner = _Scanner(file)
        in_array = scanner.take("[")
        number = 0
        while not (scanner.take("]") if in_array else scanner.peek() == ""):
            number += 1
            try:
                if in_array and number > 1 and not scanner.take(","):
                    raise InputError("The JSON array lacks a comma or its closing bracket here.")
                text = scanner.take_object()
            except InputError as error:
                raise row_error(source.name, number, error) from None
            yield number, text
        if scanner.peek():
            raise source.error("There is more text after the JSON array's closing bracket.")


class _Scanner:
    """Cuts whole objects out of a stream, holding little more than one at a time."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._text = ""
        self._position = 0

    def peek(self) -> str:
        while not (found := _NOT_SPACE.search(self._text, self._position)):
            self._position = len(self._text)
            if not self._read_more():
                return ""
        self._position = found.start()
        return found[0]

    def take(self, character: str) -> bool:
        found = self.peek() == character
        self._position += found
        return found

    def take_object(self) -> str:
        if self.peek() != "{":
            raise InputError(_NOT_OBJECT)
        while True:
            try:
                end = _SKIMMER.raw_decode(self._text, self._position)[1]
                break
            except RecursionError:
                raise over_limit("max_json_depth", "The JSON's nesting") from None
            except json.JSONDecodeError as error:
                end = len(self._text)
                if error.pos < end - len("-Infinity") and "Unterminated" not in error.msg:
                    break  # More text would not mend it, and `parse_json` names the fault.
            check_limit("max_row_chars", end - self._position, "The object's length")
            if not self._read_more():
                return self._text  # Cut short, as `parse_json` will say.
        check_limit("max_row_chars", end - self._position, "The object's length")
        start, self._position = self._position, end
        return self._text[start:end]

    def _read_more(self) -> bool:
        kept = self._text[self._position :]
        block = self._file.read(max(_BLOCK, len(kept)))  # Doubling keeps a long object linear.
        self._text, self._position = kept + block, 0
        return bool(block)
