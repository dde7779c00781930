"""Search the sources for the sentences that bear on a claim."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from assistant.claims.segments import split_pieces
from assistant.claims.statements import Statement
from assistant.claims.words import Word, content, read_words

MAX_PREMISE_SENTENCES = 3
MAX_PREMISE_WORDS = 70
SHORTLIST = 100
CANDIDATES = 12
# A further sentence must bring this share of the claim's weight to be worth the model's time.
MIN_GAIN = 0.12
NUMBER_WEIGHT = 0.7  # Below a word's, or a wrong number would fetch the sentence that it came from.
PAIR_WEIGHT = 0.3


@dataclass(frozen=True, eq=False)
class Sentence:
    place: int  # Among the sentences of all sources.
    source: int
    start: int
    end: int
    text: str
    words: list[Word]
    terms: frozenset[str]
    pairs: frozenset[tuple[str, str]]


@dataclass(frozen=True)
class Found:
    """`cover` holds the best sentence and those that add to it; `others` are the next best."""

    cover: list[Sentence]
    others: list[Sentence]


def term_pairs(words: Iterable[Word]) -> list[tuple[str, str]]:
    return list(pairwise(word.term for word in words))


def joined(sentences: Iterable[Sentence]) -> str:
    ordered = sorted(sentences, key=lambda sentence: sentence.place)
    return " ".join(" ".join(sentence.text.split()) for sentence in ordered)


class Sources:
    """An inverted index of sentences. A sentence that is repeated is kept once."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.sentences: list[Sentence] = []
        self.places: dict[str, array[int]] = defaultdict(lambda: array("l"))
        self.phrasing: set[tuple[str, str]] = set()  # Adjacent words, filler included.
        seen = set()
        for number, text in enumerate(texts):
            for start, end in split_pieces(text):
                piece = text[start:end]
                if piece not in seen and (words := read_words(piece)):
                    seen.add(piece)
                    self._add(number, start, piece, words)

    def _add(self, source: int, start: int, text: str, words: list[Word]) -> None:
        place = len(self.sentences)
        terms = frozenset(word.term for word in words)
        pairs = frozenset(term_pairs(content(words)))
        self.sentences.append(
            Sentence(place, source, start, start + len(text), text, words, terms, pairs)
        )
        self.phrasing.update(term_pairs(words))
        for term in terms:
            self.places[term].append(place)

    def __contains__(self, term: str) -> bool:
        return term in self.places

    def around(self, sentence: Sentence) -> list[Sentence]:
        """The sentence and its neighbours in its source."""
        near = self.sentences[max(sentence.place - 1, 0) : sentence.place + 2]
        return [other for other in near if other.source == sentence.source]

    def search(self, statement: Statement) -> Found:
        words = content(statement.words) + statement.topic
        weights = {word.term: self.weight(word) for word in words if word.term in self}
        ranked = self.rank(weights, set(term_pairs(content(statement.words))))
        cover = ranked[:1]
        needed = MIN_GAIN * sum(weights.values())
        while 0 < len(cover) < MAX_PREMISE_SENTENCES:
            left = [term for term in weights if not any(term in s.terms for s in cover)]
            room = MAX_PREMISE_WORDS - sum(len(sentence.words) for sentence in cover)
            gains = {
                sentence: sum(weights[term] for term in left if term in sentence.terms)
                for sentence in ranked
                if len(sentence.words) <= room
            }
            best = max(gains, key=gains.__getitem__, default=None)
            if best is None or gains[best] <= needed:
                break
            cover.append(best)
        return Found(cover, ranked[1:])

    def weight(self, word: Word) -> float:
        rarity = math.log(1 + len(self.sentences) / len(self.places[word.term]))
        return rarity * (NUMBER_WEIGHT if word.kind == "number" else 1)

    def rank(
        self, weights: dict[str, float], pairs: Set[tuple[str, str]] = frozenset()
    ) -> list[Sentence]:
        # A paraphrase may share no word with its source, so the first few always take part.
        scores = dict.fromkeys(range(min(len(self.sentences), MAX_PREMISE_SENTENCES)), 0.0)
        totals = np.zeros(len(self.sentences))
        for term, weight in weights.items():
            totals[np.asarray(self.places[term])] += weight
        matched = np.flatnonzero(totals)
        shortlist = matched[np.argsort(-totals[matched], kind="stable")[:SHORTLIST]]
        scores.update(zip(shortlist.tolist(), totals[shortlist].tolist(), strict=True))

        def merit(sentence: Sentence) -> tuple[float, int, int]:
            score = scores[sentence.place] + PAIR_WEIGHT * len(pairs & sentence.pairs)
            return -score, len(sentence.words) if score else 0, sentence.place

        return sorted((self.sentences[place] for place in scores), key=merit)[:CANDIDATES]
