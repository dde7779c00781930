"""Whether a draft is right, judged against reference answers."""

import re
import string
from collections import Counter

ANSWER_F1 = 0.5
EVIDENCE_F1 = 0.8

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLE = re.compile(r"\b(?:a|an|the)\b")


def word_counts(text: str) -> Counter[str]:
    """SQuAD's normalisation: lower case, without ASCII punctuation or articles."""
    return Counter(_ARTICLE.sub(" ", text.lower().translate(_NO_PUNCTUATION)).split())


def word_f1(a: str, b: str) -> float:
    """Word-level F1. As in SQuAD, two texts with no words left are equal."""
    return counts_f1(word_counts(a), word_counts(b))


def counts_f1(first: Counter[str], second: Counter[str]) -> float:
    total = first.total() + second.total()
    # One division, so that a score of exactly 0.5 or 0.8 is not rounded below its threshold.
    return 2 * (first & second).total() / total if total else 1.0


def is_right(draft: str | None, quote: str | None, answers: list[str], evidence: list[str]) -> bool:
    """Judge a draft and the `quote` of its first citation. Without `answers`, any is wrong."""
    if not draft or not answers:
        return False
    if any(word_f1(draft, answer) >= ANSWER_F1 for answer in answers):
        return True
    return quote is not None and any(word_f1(quote, line) >= EVIDENCE_F1 for line in evidence)
