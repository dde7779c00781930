"""What can be told about a claim with no model, from its words, numbers and names."""

import math
import re
from collections.abc import Sequence
from itertools import groupby

from assistant.claims.sources import Found, Sentence, Sources, term_pairs
from assistant.claims.statements import Statement
from assistant.claims.words import Word, content, negated_terms
from sprout_core.text.terms import search_terms

# Words that deny with no "not", so that "prohibited" does not clash with "not allowed".
_FORBIDS = re.compile(
    r"\b(?:prohibit|forbid|banned|exclud|avoid|refus|den(?:y|ie)|unable|unavailable|non-)", re.I
)
_MEASURES = frozenset(
    search_terms(
        """second minute hour day week month year dollar euro pound yen cent percent
        mm cm km metre mile inch feet mg kg gram ml litre kb mb gb tb"""
    )
)
_PERSONAL = re.compile(r"\b(?:i|my|me)\b", re.IGNORECASE)


def overlap_signals(
    statement: Statement, found: Found, sources: Sources, asked: set[str]
) -> dict[str, float]:
    """`asked` holds the question's terms: no evidence, but no invention of the answer's either."""
    words = content(statement.words)
    terms = {word.term for word in words}
    near = {term for sentence in found.cover for term in sentence.terms}
    best = found.cover[0]
    around = near.union(*(sentence.terms for sentence in sources.around(best)))
    new = {term for term in terms if term not in sources}
    runs = groupby(word.term in new and word.term not in asked for word in words)
    numbers, names = _terms_of(words, "number"), _terms_of(words, "name")
    personal = _PERSONAL.search(statement.text) and not _PERSONAL.search(best.text)
    phrasing = term_pairs(statement.words)
    return {
        "new_words": math.log1p(len(new - asked)),
        "new_run": math.log1p(max((len(list(run)) for is_new, run in runs if is_new), default=0)),
        "outside_cover": _share(len(terms - near), len(terms)),
        "outside_context": _share(len(terms - around - asked), len(terms)),
        "outside_best": _share(len(terms - best.terms), len(terms)),
        "new_phrasing": sum(p not in sources.phrasing for p in phrasing) / (len(phrasing) or 1),
        "new_number": float(bool(numbers & new)),
        "stray_number": float(bool(numbers - near)),
        "new_name": float(bool(names & new - asked)),
        "stray_name": float(bool(names - near - asked)),
        "number_clash": float(numbers_clash(statement, found.cover)),
        "negation_clash": float(negations_clash(statement, best)),
        "personal": float(bool(personal and statement.form == "sentence")),
    }


def numbers_clash(statement: Statement, sentences: Sequence[Sentence]) -> bool:
    """Whether the sentences have another number beside the same word, or another unit for it."""
    claimed = _neighbours(statement.words)
    stated = [pair for sentence in sentences for pair in _neighbours(sentence.words)]
    own = {word.term for word in statement.words}
    # The same digits may count something else, so only sentences on the claim's subject give them.
    subject = {word.term for word in content(statement.words) if word.kind != "number"} - _MEASURES
    related = [sentence for sentence in sentences if subject & sentence.terms] or sentences
    given = {term for sentence in related for term in sentence.terms}
    lacking = {beside for number, beside in claimed if number not in given}
    if any(beside in lacking for number, beside in stated if number not in own):
        return True
    ours, theirs = ({pair for pair in pairs if pair[1] in _MEASURES} for pairs in (claimed, stated))
    return bool({number for number, _ in ours - theirs} & {number for number, _ in theirs - ours})


def negations_clash(statement: Statement, sentence: Sentence) -> bool:
    """Whether one of the two denies what both speak of, while the other denies nothing."""
    shared = {word.term for word in statement.words} & sentence.terms
    claimed = negated_terms(statement.text, statement.words)
    stated = negated_terms(sentence.text, sentence.words)
    clash = bool(claimed & shared and not stated) or bool(stated & shared and not claimed)
    if bool(_FORBIDS.search(statement.text)) != bool(_FORBIDS.search(sentence.text)):
        clash = not (claimed or stated) and statement.form != "sentence"
    return not clash if statement.form == "no" else clash


def _neighbours(words: list[Word]) -> list[tuple[str, str]]:
    """Each number with the word before it, and with the word after."""
    kept = content(words)
    return [
        (word.term, other.term)
        for place, word in enumerate(kept)
        if word.kind == "number"
        for other in kept[max(place - 1, 0) : place + 2]
        if other.kind != "number"
    ]


def _terms_of(words: list[Word], kind: str) -> set[str]:
    return {word.term for word in words if word.kind == kind}


def _share(count: int, total: int) -> float:
    return count / total if total else 1.0
