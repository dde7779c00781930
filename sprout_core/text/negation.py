"""The one list of the words that deny something."""

import re

_DENYING = frozenset({"not", "no", "never", "cannot", "neither", "nor"})
# These deny a thing, and leave the verb as it is: "You may leave without notice."
_LACKING = frozenset({"none", "nobody", "nothing", "nowhere", "without"})
_FORBIDDING = frozenset({"forbidden", "prohibited", "banned", "disallowed", "unable"})
_FOREIGN = r"nicht|kein(?:e[mnrs]?)?|nunca|jamais|pas"

NEGATIONS = _DENYING | _LACKING
"""Those of English grammar, but for the ending "n't"."""

_NEGATION = re.compile(
    r"(?P<idiom>\b(?:not (?:only|just)|or not|no matter|with or without|no\. ?\d+"
    r"|not? (?:more|less|fewer|later|earlier|longer) than)\b)"
    rf"|\b(?:{'|'.join(sorted(NEGATIONS | _FORBIDDING))}|{_FOREIGN})\b|n['’]t\b",
    re.IGNORECASE,
)


def find_negations(text: str) -> list[tuple[int, int]]:
    """The spans of the words that deny something, which "not only" and its like do not."""
    return [match.span() for match in _NEGATION.finditer(text) if not match["idiom"]]


def is_negated(text: str) -> bool:
    """Whether it denies a statement, and does not only say that something is lacking."""
    return any(text[start:end].lower() not in _LACKING for start, end in find_negations(text))


def is_negation(word: str) -> bool:
    """For one word, in lower case."""
    return word in NEGATIONS or word.endswith(("n't", "n’t"))
