"""Strict JSON for request bodies and files: finite numbers, bounded nesting, storable text."""

import json
import math
import re
from collections import Counter
from itertools import islice
from typing import Any, NoReturn

from sprout_core.errors import InputError
from sprout_core.limits import check_limit, limits, over_limit
from sprout_core.strings import clean

_MAX_INTEGER_DIGITS = 100
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_BRACKET = re.compile(r"[\[\]{}]")
_UNSTORABLE_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")
_DEPTH_STEP = {"[": 1, "{": 1, "]": -1, "}": -1}


class MalformedJSONError(InputError):
    """Text that is not JSON at all, as opposed to JSON with a value that is refused."""


def parse_json(text: str) -> Any:
    """The value in `text`, with every string and key passed through `clean`."""
    _check_shape(text)
    try:
        value = _DECODER.decode(clean(text.removeprefix("\ufeff")))
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if error.lineno > 1 else ""
        cause = error.msg.removesuffix(" at")
        raise MalformedJSONError(
            f"The JSON is malformed at {line}character {error.colno}: {cause}."
        ) from None
    return _clean_strings(value) if _UNSTORABLE_ESCAPE.search(text) else value


def _check_shape(text: str) -> None:
    """Measure before parsing: the parser recurses, and `[],` grows twentyfold in memory."""
    deepest, most = limits().max_json_depth, limits().max_json_values
    if len(text) <= most and text.count("[") + text.count("{") <= deepest:
        return
    # A value has at most two strings, counting its key, and two brackets.
    bare, strings = _STRING.subn("", text, count=2 * most + 1)
    depth = 0
    if strings <= 2 * most:
        for bracket in islice(_BRACKET.finditer(bare), 2 * most + 1):
            depth += _DEPTH_STEP[bracket[0]]
            if depth > deepest:
                raise over_limit("max_json_depth", "The JSON's nesting")
            if depth <= 0:
                break  # The parser stops here too.
    # Each value but the outermost follows one of these marks.
    values = max(1 + sum(map(bare.count, ",[{")), (strings + 1) // 2)
    check_limit("max_json_values", values, "The number of values in the JSON")


def _clean_strings(value: Any) -> Any:
    if isinstance(value, str):
        return clean(value)
    if isinstance(value, list):
        return [_clean_strings(member) for member in value]
    if isinstance(value, dict):
        return {clean(key): _clean_strings(member) for key, member in value.items()}
    return value


def _refuse_number(literal: str) -> NoReturn:
    raise InputError(f"The JSON holds {literal[:30]}, which is not a finite number.")


def _finite_float(literal: str) -> float:
    number = float(literal)
    return number if math.isfinite(number) else _refuse_number(literal)


def _bounded_int(literal: str) -> int:
    if len(literal) > _MAX_INTEGER_DIGITS:
        raise InputError(f"The JSON holds an integer of over {_MAX_INTEGER_DIGITS} digits.")
    return int(literal)


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        repeated = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"The JSON has the key {repeated[:60]!r} twice in one object.")
    return value


_DECODER = json.JSONDecoder(
    object_pairs_hook=_unique_keys,
    parse_float=_finite_float,
    parse_int=_bounded_int,
    parse_constant=_refuse_number,
)
