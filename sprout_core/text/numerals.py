"""The one parser of numbers, in digits or in English words, and the units that go with them."""

import re
from decimal import Decimal

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(_SMALL.split())}
_WORDS |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
SCALES = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}

CURRENCIES = {"$": "dollar", "€": "euro", "£": "pound", "¥": "yen"}
MONTHS = tuple(
    re.findall(
        r"\w+",
        "january february march april may june july august september october november december",
    )
)
_UNITS = """%,percent second,sec minute,min hour,hr day week fortnight month year,yr dollar,usd cent
    euro,eur pound,lb,gbp yen mm,millimetre,millimeter cm,centimetre,centimeter metre,meter
    km,kilometre,kilometer inch,inches foot,feet,ft yard mile mg,milligram gram kg,kilogram,kilo
    ounce,oz ml,millilitre,milliliter litre,liter gallon mph am pm kb,kilobyte mb,megabyte
    gb,gigabyte tb,terabyte"""
UNITS = {
    spelling + ending: names.partition(",")[0]
    for names in _UNITS.split()
    for spelling in names.split(",")
    for ending in ("", "s")
}
"""Each spelling's usual name."""

# A month is no fixed number of days, so the two are kept apart.
_SIZES = {
    "second": {"minute": 60, "hour": 3600, "day": 86_400, "week": 604_800, "fortnight": 1_209_600},
    "month": {"year": 12},
    "mm": {"cm": 10, "metre": 1000, "km": 10**6},
    "inch": {"foot": 12, "yard": 36, "mile": 63_360},
    "mg": {"gram": 1000, "kg": 10**6},
    "ml": {"litre": 1000},
    "kb": {"mb": 1000, "gb": 10**6, "tb": 10**9},
}
CONVERSIONS = {
    unit: (least, size)
    for least, sizes in _SIZES.items()
    for unit, size in {least: 1, **sizes}.items()
}
"""For a unit, the least one of its kind, and how many of those it holds."""


def _any(words: list[str]) -> str:
    return rf"(?:{'|'.join(words)})\b"


_SCALE, _LARGE = _any([*SCALES]), _any([*SCALES][1:])
_BELOW_100 = rf"(?:{_any(_TENS.split())}(?:[- ]{_any(_SMALL.split()[1:10])})?+|{_any([*_WORDS])})"
# In "two hundred and three hundred", the "three" opens another number.
_BELOW_1000 = rf"{_BELOW_100}(?:[- ]hundred\b(?: (?:and )?{_BELOW_100}(?! hundred))?)?+"
SPELLED = (
    rf"\b{_BELOW_1000}(?: {_LARGE}(?: {_BELOW_1000} {_LARGE}){{0,3}}"
    rf"(?: {_BELOW_1000}| and {_BELOW_100}(?! {_SCALE}))?)?"
)
DIGITS = (
    r"(?:\d{1,3}(?:,\d{3}){1,20}(?!\d)|\d+|(?<![\w.])(?=\.\d))(?:\.\d+)?"
    rf"(?:e[-+]?\d{{1,2}}(?!\w))?(?: {_SCALE}){{0,3}}"
)
NUMBER = rf"(?:{DIGITS}|{SPELLED})"
"""A pattern with no groups, for `parse_number`. It leaves a sign to the reader of its context."""


def parse_number(text: str, exponent: int = 0) -> Decimal:
    """The exact value of a match of `NUMBER`, times ten to `exponent`.

    >>> print(parse_number("1,200.50"), parse_number("two hundred and five"))
    1200.50 205
    """
    if not text[0].isalpha():
        figure, *scales = text.casefold().replace(",", "").split()
        digits, _, power = figure.partition("e")
        exponent += int(power or 0) + sum(SCALES.get(scale, 0) for scale in scales)
        return Decimal(f"{digits}e{exponent}")
    total = part = 0
    for word in re.split("[- ]", text.casefold()):
        if word == "hundred":
            part *= 100
        elif word in SCALES:
            total, part = total + part * 10 ** SCALES[word], 0
        else:
            part += _WORDS.get(word, 0)
    return Decimal(f"{total + part}e{exponent}")


def in_digits(value: Decimal) -> str:
    """One spelling for each value: no exponent, separators or trailing zeros."""
    digits = format(value, "f")
    return digits.rstrip("0").rstrip(".") if "." in digits else digits
