"""Ask the reader about one fact of a claim, and compare its reply with the claim's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from assistant.claims.encoders import Reply
from assistant.claims.sources import Found, Sentence, joined
from assistant.claims.statements import Statement
from assistant.claims.words import Word, content, read_words

_AFTER_NAME = re.compile(r" (?:[A-Z]|(?:is|was|has|had|will|\w{2,20}(?:ed|s))\b)")


@dataclass(frozen=True)
class Probe:
    question: str
    sentences: list[Sentence]
    expected: list[Word]

    @property
    def context(self) -> str:
        return joined(self.sentences)

    def agrees_with(self, reply: Reply) -> bool:
        """Whether one answer lies within the other, and the reply has every number claimed."""
        given = {word.term for word in read_words(reply.text)}
        said = {word.term for word in content(read_words(reply.text))}
        expected = {word.term for word in self.expected}
        if any(word.kind == "number" and word.term not in given for word in self.expected):
            return False
        if expected and expected <= given:
            return True
        # A fuller answer agrees only if what it adds is no invention.
        known = {word.term for word in read_words(f"{self.question} {self.context}")}
        return bool(said) and said <= expected <= known


def make_probe(statement: Statement, found: Found, question: str) -> Probe | None:
    """A short answer gets its own question. A sentence gets one of its facts blanked out.

    That fact is a number or a name for which the sources offer another, since a fact that is
    merely absent needs no model.
    """
    if statement.form == "phrase":
        sentences = list(dict.fromkeys([*found.cover, *found.others[:2]]))
        return Probe(question, sentences, content(statement.words))
    if statement.form != "sentence":
        return None
    text, own = statement.text, {word.term for word in statement.words}
    rivals = _rival_sorts(found.cover, own)
    facts = [
        (sort, list(run))
        for sort, run in groupby(statement.words, lambda word: _sort(text, word))
        if sort in rivals
    ]
    if not facts:
        return None
    best = found.cover[0].terms
    sort, fact = min(facts, key=lambda f: (all(w.term in best for w in f[1]), f[0] != "number"))
    blank = "how many" if sort == "number" else "who" if fact[0].start == 0 else "what"
    asked = f"{text[: fact[0].start].rstrip('$€£')}{blank}{text[fact[-1].end :].rstrip('.! ')}?"
    return Probe(asked[0].upper() + asked[1:], found.cover, fact)


def _rival_sorts(sentences: Sequence[Sentence], own: set[str]) -> set[str]:
    sorts = (_sort(s.text, word) for s in sentences for word in s.words if word.term not in own)
    return set(filter(None, sorts))


def _sort(text: str, word: Word) -> str:
    if word.kind == "number":
        return "number"
    # A capital at the start proves nothing, unless a surname or a verb comes next.
    opens = word.kind == "word" and text[word.start].isupper() and _AFTER_NAME.match(text, word.end)
    return "name" if word.kind == "name" or opens else ""
