"""A project's own words and acronyms, by which a question is respelled and spelled out."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from sprout_core.text.terms import STOP_WORDS

LONG_WORD = 8  # From this many letters, two slips are forgiven.

_WORD = re.compile(r"[^\W\d_]{3,30}")
# One that stands alone: part of a path, a flag or an address is spelled as it is.
_TYPED = re.compile(r"(?<![\w'’/.@`=-])[^\W\d_]{4,30}(?![\w'’/@`=-]|\.\w)")
_SHORT_FORM = r"[A-Z][A-Za-z&]{0,6}[A-Z]"
_AFTER = re.compile(rf"""\(["“]?({_SHORT_FORM})s?["”]?\)""")
_BEFORE = re.compile(rf"\b({_SHORT_FORM})s? (?:\(|stands for )([^().,;\n]{{5,80}})")
_PHRASE_WORD = re.compile(r"[^\W\d_]+")


@dataclass
class Vocabulary:
    """What some documents add to their project's Lexicon."""

    words: Counter[str] = field(default_factory=Counter)
    acronyms: Counter[tuple[str, str]] = field(default_factory=Counter)

    @classmethod
    def of(cls, text: str) -> "Vocabulary":
        return cls(Counter(_WORD.findall(text.lower())), Counter(_definitions(text)))

    def add(self, other: "Vocabulary") -> None:
        self.words.update(other.words)
        self.acronyms.update(other.acronyms)

    def subtract(self, other: "Vocabulary") -> None:
        self.words -= other.words
        self.acronyms -= other.acronyms


class Lexicon:
    def __init__(self, vocabularies: Iterable[Vocabulary] = ()) -> None:
        self._counts: Counter[str] = Counter()
        self._acronyms: dict[str, set[str]] = {}
        for vocabulary in vocabularies:
            self._counts.update(vocabulary.words)
            for short, long in vocabulary.acronyms:
                self._acronyms.setdefault(short, set()).add(long)
        self._by_initial: dict[str, list[str]] = {}
        for word in self._counts:
            self._by_initial.setdefault(word[0], []).append(word)

    def respell(
        self, question: str, languages: Sequence[str], is_word: Callable[[str], bool]
    ) -> tuple[str, dict[str, str]]:
        """The question with its slips put right, and what each became.

        A word of the documents, of a dictionary or that passes `is_word` is no slip, and nor
        is a capitalised name. Without a dictionary for each language, nothing is changed.
        """
        from spellchecker import SpellChecker

        if not set(languages) <= set(SpellChecker.languages()):
            return question, {}
        changes: dict[str, str] = {}

        def corrected(typed: re.Match[str]) -> str:
            word = typed[0].lower()
            named = not (typed[0][1:] if typed.start() == 0 else typed[0]).islower()
            if named or word in self._counts or not (near := self._nearest(word)):
                return typed[0]
            if is_word(word) or any(word in _dictionary(language) for language in languages):
                return typed[0]
            changes[typed[0]] = near
            return near

        return _TYPED.sub(corrected, question), changes

    def spell_out(self, question: str) -> str:
        """With each acronym's words after it, and the reverse. One of two meanings is left be."""
        for short, (long, *others) in sorted(self._acronyms.items()):
            if others:
                continue
            # "pto" may be typed in lower case, but "it" is not IT.
            loose = len(short) > 2 and short.lower() not in STOP_WORDS
            abridged = re.search(rf"\b{short}s?\b", question, re.IGNORECASE if loose else 0)
            full = re.search(rf"\b{long.replace(' ', '[ -]')}\b", question, re.IGNORECASE)
            if (found := abridged or full) and not (abridged and full):
                added = long if abridged else short
                question = f"{question[: found.end()]} ({added}){question[found.end() :]}"
        return question

    def _nearest(self, word: str) -> str | None:
        """People seldom miss a word's first letter."""
        from rapidfuzz import process
        from rapidfuzz.distance import OSA

        close = process.extract(
            word,
            self._by_initial.get(word[0], []),
            scorer=OSA.distance,
            score_cutoff=1 if len(word) < LONG_WORD else 2,
            limit=None,
        )
        ranked = sorted((slips, -self._counts[other], other) for other, slips, _ in close)
        return ranked[0][2] if ranked else None


@cache
def _dictionary(language: str) -> frozenset[str]:
    from spellchecker import SpellChecker

    return frozenset(SpellChecker(language))


def _definitions(text: str) -> Iterator[tuple[str, str]]:
    """As in "paid time off (PTO)" and "PTO (paid time off)"."""
    for found in _AFTER.finditer(text):
        before = _PHRASE_WORD.findall(text[max(found.start() - 120, 0) : found.start()])
        yield from _defined(found[1], (before[-n:] for n in range(2, len(before) + 1)))
    for found in _BEFORE.finditer(text):
        after = _PHRASE_WORD.findall(found[2])
        yield from _defined(found[1], (after[:n] for n in range(2, len(after) + 1)))


def _defined(short: str, phrases: Iterable[list[str]]) -> Iterator[tuple[str, str]]:
    """The first phrase whose initials spell it, with or without those of its small words."""
    letters = "".join(filter(str.isupper, short)).lower()
    for phrase in phrases:
        words = [word.lower() for word in phrase]
        large = [word for word in words if word not in STOP_WORDS]
        if letters in ("".join(word[0] for word in some) for some in (words, large)):
            yield short, " ".join(words)
            return
