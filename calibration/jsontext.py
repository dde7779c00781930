"""Strict JSON for request bodies and files: finite numbers, bounded nesting, storable text."""

import json
import math
import re
from collections import Counter
from itertools import accumulate
from typing import Any, NoReturn

from calibration.decoding import clean
from calibration.errors import InputError
from calibration.limits import check_limit, limits

_MAX_INTEGER_DIGITS = 100
_ESCAPE = re.compile(r"\\.", re.DOTALL)
_NOT_BRACKETS = re.compile(r"[^\[\]{}]+")
_UNSTORABLE_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")
_DEPTH_STEP = {"[": 1, "{": 1, "]": -1, "}": -1}


class MalformedJSONError(InputError):
    """Text that is not JSON at all, as opposed to JSON with a value that is refused."""


def parse_json(text: str) -> Any:
    """The value in `text`, with every string and key passed through `clean`."""
    _check_depth(text)
    try:
        value = _DECODER.decode(clean(text.removeprefix("\ufeff")))
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if error.lineno > 1 else ""
        cause = error.msg.removesuffix(" at")
        raise MalformedJSONError(
            f"The JSON is malformed at {line}character {error.colno}: {cause}."
        ) from None
    return _clean_strings(value) if _UNSTORABLE_ESCAPE.search(text) else value


def _check_depth(text: str) -> None:
    """Measure nesting before parsing, since the parser recurses."""
    limit = limits().max_json_depth
    if text.count("[") + text.count("{") <= limit:
        return
    outside_strings = "".join(_ESCAPE.sub("", text).split('"')[::2])
    for depth in accumulate(map(_DEPTH_STEP.__getitem__, _NOT_BRACKETS.sub("", outside_strings))):
        if depth > limit:
            check_limit("max_json_depth", depth, "The JSON's nesting")
        if depth < 0:
            return  # The parser stops here too, and says why.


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
