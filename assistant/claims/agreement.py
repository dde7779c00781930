"""How far sampled answers agree with an answer. No model is needed."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

_NUMBER = re.compile(r"(?<!\w)-?\d{1,30}(?:,\d{3})*(?:\.\d{1,30})?")
_TOKEN = re.compile(rf"{_NUMBER.pattern}|[^\W_]+(?:['’]t)?")
_NEGATIONS = frozenset({"no", "not", "never", "none", "cannot", "false"})
_FILLERS = frozenset(
    re.findall(
        r"\w+",
        "a an the it its s is are was were be of in on at to for by as and that this there i you "
        "they do does did answer think believe would about",
    )
)
_SMALL_NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
_NUMBER_WORDS = {
    word: str(n) for n, word in enumerate([*_SMALL_NUMBERS, "ten", "eleven", "twelve"])
}
_SHARED_WORDS = 0.7


@dataclass(frozen=True)
class _Gist:
    words: frozenset[str]
    content: frozenset[str]  # Without fillers, and without what the question already said.
    numbers: frozenset[str]
    names: frozenset[str]
    negated: bool


def sample_agreement(question: str, answer: str, samples: Sequence[str]) -> float:
    """The chance that one more sample would agree: (agreeing + 1) / (samples + 2).

    The plain share would call a single agreeing sample certainty.
    """
    asked = _gist(question, frozenset()).words
    ours = _gist(answer, asked)
    agreeing = sum(_agree(ours, _gist(sample, asked)) for sample in samples)
    return (agreeing + 1) / (len(samples) + 2)


def agree(question: str, first: str, second: str) -> bool:
    return sample_agreement(question, first, [second]) > 0.5


def _agree(first: _Gist, second: _Gist) -> bool:
    short, long = sorted((first, second), key=lambda gist: len(gist.content))
    if not short.content or first.negated != second.negated:
        return False
    rival_numbers = first.numbers - second.words and second.numbers - first.words
    rival_names = first.names - second.words and second.names - first.words
    if rival_numbers or rival_names:
        return False
    return len(short.content & long.words) >= _SHARED_WORDS * len(short.content)


def _gist(text: str, asked: frozenset[str]) -> _Gist:
    text = unicodedata.normalize("NFKC", text).replace("−", "-")
    tokens = {token: _normalise(token) for token in _TOKEN.findall(text) or text.split()}
    words = frozenset(tokens.values())
    meaningful = words - _FILLERS
    return _Gist(
        words=words,
        content=meaningful - asked or meaningful or words,
        numbers=frozenset(word for word in words if word[-1].isdigit()),
        names=frozenset(word for token, word in tokens.items() if token[0].isupper()) & meaningful,
        negated="not" in words,
    )


def _normalise(token: str) -> str:
    word = token.casefold()
    if _NUMBER.fullmatch(word):
        return format(Decimal(word.replace(",", "")).normalize(), "f")
    if word in _NEGATIONS or word.endswith(("'t", "’t")):
        return "not"
    return _NUMBER_WORDS.get(word, word)
