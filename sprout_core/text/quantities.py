"""Numbers in English text, with their units."""

import re
from dataclasses import dataclass
from decimal import Decimal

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

_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_OTHER_WORDS = {word: str(n) for n, word in enumerate(_ORDINALS.split(), 1)}
_OTHER_WORDS |= {"zero": "0", "half": "0.5", "twice": "2", "dozen": "12"}
_SCALES = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_PRICE_SCALES = {"k": 3, "m": 6, "b": 9, "bn": 9}
_QUANTITY = re.compile(
    rf"""(?P<minus>(?<![^\s($€£])[-−])?
    (?:(?P<digits>(?:\d+|(?<![\w.])(?=\.\d))(?:[.,:/]\d+)*)(?:(?:st|nd|rd|th)\b)?
      |(?!one\ (?:of|another)\b)(?<!no\ )(?P<spelled>{_SPELLED.pattern})
      |(?<!\d[- ])(?<!per\ )\b(?P<word>{"|".join(_OTHER_WORDS)})\b
      |(?<=[a-z]\ )(?-i:(?P<roman>[IVX]{{2,5}}|[VX]|I(?![ ][a-z]|['’])))\b
      |\b(?=(?:{"|".join(_SCALES)})\b)(?P<bare>[a-z]+)
    )(?P<scales>(?:\ (?:{"|".join(_SCALES)})\b)*)(?P<short>(?:{"|".join(_PRICE_SCALES)})\b)?""",
    re.IGNORECASE | re.VERBOSE,
)
_MONTH_BEFORE = re.compile(
    r"\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:[a-z]*(?:ary|ber|ch|il|ust)|[ey])?$"
)
_PERIOD = re.compile(
    r"(?: ?[^\W\d]+){0,4}?(?: (?:a|an|per|each|every) |/)(hour|day|night|week|month|quarter|year)\b"
)
_BOUND = re.compile(
    r"\b(?:(?P<least>at least|(?:more|later|longer) than|over|above|after|minimum(?: of)?)"
    r"|at most|(?:less|fewer|earlier) than|under|below|before|up to|maximum(?: of)?)\W*$"
)
_UNIT_END = re.compile(r"[()!?]| (?:and|or|to) ")
_HALF_OF_DAY = re.compile(r"^ ?([ap])\.?m\b")  # Alone, "am" is a stop word.
_TURNS_BOUND = re.compile(r"\bnot? $")
_CONTEXT = 60


@dataclass(frozen=True)
class Quantity:
    """A number where it stands in a text, with what the words around it say of it."""

    value: str
    """One spelling for each amount: "2000000" for "two million". Times and dates stay whole."""
    start: int
    end: int
    units: frozenset[str]
    period: str | None
    """The "week" of "two days a week"."""
    at_least: bool | None
    """True for a lower bound, False for an upper one."""

    def agrees_with(self, other: "Quantity") -> bool:
        """Whether the amount is the same, and so is whatever both say of it."""
        return (
            self.value == other.value
            and not (self.units and other.units and self.units.isdisjoint(other.units))
            and len({self.period, other.period} - {None}) < 2
            and len({self.at_least, other.at_least} - {None}) < 2
        )


def find_quantities(text: str) -> list[Quantity]:
    """Every number, in order. Unlike `numbers`, it reads signs, scales and ordinals."""
    found = []
    for match in _QUANTITY.finditer(text):
        start, end = match.span()
        before = text[max(start - _CONTEXT, 0) : start].rstrip(" ")
        scale = match["short"] or ""
        if scale.lower() != "k" and not before.endswith(tuple("$€£")):  # "2m" may be minutes.
            scale, end = "", end - len(scale)
        after = text[end : end + _CONTEXT].lower().partition("\n")[0]
        own = _UNIT_END.split(_HALF_OF_DAY.sub(r"\1mtime.", after))[0]
        units = _units(before.lower(), own.lstrip())
        if month := _MONTH_BEFORE.search(before):
            units = search_terms(month[0])
        period = _PERIOD.match(after.lstrip("%"))
        found.append(
            Quantity(
                value=_value(match, _PRICE_SCALES.get(scale.lower(), 0)),
                start=start,
                end=end,
                units=frozenset(units),
                period=period[1] if period else None,
                at_least=_is_lower_bound(before.lower()),
            )
        )
    return found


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
    """Bare figures, without sign or scale: stored Fits were made on these."""
    text = _SPELLED.sub(lambda match: _in_digits(match[0]), text.lower())
    found: dict[str, set[float]] = {}
    for number in _NUMBER.finditer(text):
        before, after = text[: number.start()].rstrip(), text[number.end() :].lstrip()
        units = _units(before, after)
        if _AHEAD.match(after) and not _signs(before, after):
            units = [f"{word} ahead" for word in units]
        for unit in units or [""]:
            found.setdefault(unit, set()).add(float(number[0].replace(",", "")))
    return found


def _units(before: str, after: str) -> list[str]:
    """A unit is a sign beside the number, or else either of the two words after it."""
    return _signs(before, after) or search_terms(re.split(r"[\d.,;]", after)[0], joined=False)[:2]


def _signs(before: str, after: str) -> list[str]:
    return [unit for s, unit in _SIGNS.items() if before.endswith(s) or after.startswith(s)]


def _in_digits(spelled: str) -> str:
    return str(sum(_VALUES.get(word, 0) for word in re.split("[- ]", spelled.casefold())))


def _value(match: re.Match[str], exponent: int) -> str:
    if match["roman"]:
        return match["roman"]
    if match["digits"]:
        figure = re.sub(r"^\.", "0.", match["digits"]).removesuffix(":00")
    elif match["spelled"]:
        figure = _in_digits(match["spelled"])
    else:
        figure = _OTHER_WORDS.get((match["word"] or "").casefold(), "1")
    if not _NUMBER.fullmatch(figure):
        return figure.lstrip("0")
    scales = f"{match['bare'] or ''} {match['scales']}".casefold().split()
    exponent += sum(_SCALES.get(scale, 0) for scale in scales)
    digits = format(Decimal(figure.replace(",", "") + f"e{exponent}"), "f")
    sign = "-" if match["minus"] else ""
    return sign + (digits.rstrip("0").rstrip(".") if "." in digits else digits)


def _is_lower_bound(before: str) -> bool | None:
    bound = _BOUND.search(before)
    if bound is None:
        return None
    return bool(bound["least"]) != bool(_TURNS_BOUND.search(before[: bound.start()]))
