"""Numbers in English text, with their units."""

import re

from sprout_core.text.terms import search_terms

_ONES = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
_TEENS = ["ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen"]
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_VALUES = {word: n for n, word in enumerate([*_ONES, *_TEENS, "eighteen", "nineteen"], 1)}
_VALUES |= {word: 10 * n for n, word in enumerate(_TENS, 2)}
_SPELLED = re.compile(
    rf"\b(?:(?:{'|'.join(_TENS)})[- ](?:{'|'.join(_ONES)})|{'|'.join(_VALUES)})\b"
)
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
# "14 days ahead" says when, so it is not set against "25 days".
_AHEAD = re.compile(r"(?:\S+ ){1,2}(?:ahead|before|beforehand|in advance|notice|prior)\b")
_SIGNS = {"$": "dollar", "€": "euro", "£": "pound", "%": "percent", "per cent": "percent"}


def numbers(text: str) -> set[float]:
    return {value for values in _by_unit(text).values() for value in values}


def quantities_differ(first: str, second: str) -> bool:
    """Whether both give numbers in one unit, and neither holds all of the other's."""
    ours, theirs = _by_unit(first), _by_unit(second)
    return any(
        not (ours[unit] <= theirs[unit] or theirs[unit] <= ours[unit])
        for unit in ours.keys() & theirs.keys()
    )


def _by_unit(text: str) -> dict[str, set[float]]:
    """A unit is a sign beside the number, or else either of the two words after it."""
    text = _SPELLED.sub(
        lambda match: str(sum(_VALUES[word] for word in re.split("[- ]", match[0]))), text.lower()
    )
    found: dict[str, set[float]] = {}
    for number in _NUMBER.finditer(text):
        before, after = text[: number.start()].rstrip(), text[number.end() :].lstrip()
        signs = [unit for s, unit in _SIGNS.items() if before.endswith(s) or after.startswith(s)]
        words = search_terms(re.split(r"[\d.,;]", after)[0], joined=False)[:2]
        if _AHEAD.match(after):
            words = [f"{word} ahead" for word in words]
        for unit in signs or words or [""]:
            found.setdefault(unit, set()).add(float(number[0].replace(",", "")))
    return found
