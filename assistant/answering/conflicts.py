"""Whether two passages give answers that cannot both be true.

Two different answers are not yet a conflict: annual leave and sick leave differ without one.
The sentences must also be about the same thing.
"""

import re
from collections.abc import Callable, Sequence

from assistant.answering.questions import Kind
from assistant.answering.reading import Answer
from assistant.answering.terms import search_terms
from assistant.encoders.encoder import Floats

# A rival must be an answer in its own right, from a passage that suits the question.
MIN_LEAD = 1.0
MAX_RELEVANCE_GAP = 4.0
# The cosine of the two sentences. Quantities in one unit are easy to set side by side, so across
# documents their sentences may be worded differently; all else must be worded much alike.
SAME_SUBJECT = 0.5
SAME_WORDING = 0.85

_NUMBER_WORDS = dict(
    zip(
        re.findall(
            r"\w+",
            """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
            fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy
            eighty ninety""",
        ),
        [*range(20), *range(20, 100, 10)],
        strict=True,
    )
)
_SPELLED = re.compile(
    r"\b(?:(?P<tens>[a-z]{3,5}ty)[- ](?=(?:{0})\b))?(?P<last>{1})\b".replace(
        "{0}", "|".join(list(_NUMBER_WORDS)[1:10])
    ).replace("{1}", "|".join(_NUMBER_WORDS))
)
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
_SYMBOLS = {"$": "dollar", "€": "euro", "£": "pound", "%": "percent", "per cent": "percent"}
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|prohibited|forbidden|banned)\b|n['’]t\b")


def find_rivals(
    draft: Answer,
    others: Sequence[Answer],
    question_terms: Sequence[str],
    kind: Kind,
    embed: Callable[[str], Floats],
) -> list[Answer]:
    """Those of `others` that answer the same question about the same thing, differently."""
    rivals: list[Answer] = []
    for other in others:
        if draft.relevance - other.relevance > MAX_RELEVANCE_GAP:
            continue
        if kind == "fact" and min(draft.lead, other.lead) < MIN_LEAD:
            continue
        needed = _likeness_needed(draft, other, set(question_terms), kind)
        if needed is None or any(other.text == rival.text for rival in rivals):
            continue
        if float(embed(draft.quote) @ embed(other.quote)) >= needed:
            rivals.append(other)
    return rivals


def _likeness_needed(first: Answer, second: Answer, asked: set[str], kind: Kind) -> float | None:
    """How alike the sentences must be for a conflict; None if the answers can both hold."""
    apart = first.passage.document != second.passage.document
    if _about_different_things(first, second, asked, apart):
        return None
    if kind != "fact":
        if _quantities_differ(first.quote, second.quote):
            return SAME_SUBJECT if apart else SAME_WORDING
        negated = [bool(_NEGATION.search(answer.quote.lower())) for answer in (first, second)]
        return SAME_WORDING if negated[0] != negated[1] else None
    if _numbers(first.text) and _numbers(second.text):
        if _numbers(first.text) <= _numbers(second.quote):
            return None
        if _numbers(second.text) <= _numbers(first.quote):
            return None
        comparable = _quantities_differ(first.text, second.text)
        return SAME_SUBJECT if apart and comparable else SAME_WORDING
    for one, other in ((first, second), (second, first)):
        if set(search_terms(one.text, joined=False)) <= set(search_terms(other.quote)):
            return None
    return SAME_WORDING


def _about_different_things(first: Answer, second: Answer, asked: set[str], apart: bool) -> bool:
    """Whether the sources differ in a qualifier, as "sick leave" does from "annual leave"."""
    if not apart and first.passage.heading != second.passage.heading:
        return True
    return False


def _quantities_differ(first: str, second: str) -> bool:
    """Whether both give numbers in a shared unit, and neither holds all of the other's."""
    ours, theirs = _quantities(first), _quantities(second)
    return any(
        not (ours[unit] <= theirs[unit] or theirs[unit] <= ours[unit])
        for unit in ours.keys() & theirs.keys()
    )


def _quantities(text: str) -> dict[str, set[float]]:
    """Numbers by unit, which is a sign beside the number or one of the two words after it."""
    text = _in_digits(text)
    found: dict[str, set[float]] = {}
    for number in _NUMBER.finditer(text):
        before, after = text[: number.start()].rstrip(), text[number.end() :].lstrip()
        signs = [n for s, n in _SYMBOLS.items() if before.endswith(s) or after.startswith(s)]
        words = search_terms(re.split(r"[\d.,;]", after)[0], joined=False)[:2]
        for unit in signs or words or [""]:
            found.setdefault(unit, set()).add(float(number[0].replace(",", "")))
    return found


def _numbers(text: str) -> set[float]:
    return {float(number.replace(",", "")) for number in _NUMBER.findall(_in_digits(text))}


def _in_digits(text: str) -> str:
    def digits(match: re.Match[str]) -> str:
        return str(_NUMBER_WORDS.get(match["tens"], 0) + _NUMBER_WORDS[match["last"]])

    return _SPELLED.sub(digits, text.lower())
