"""The words of a text in a form that can be compared: stems, numbers, names and negations."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from sprout_core.text.negation import is_negation
from sprout_core.text.numerals import CURRENCIES, NUMBER, in_digits, parse_number
from sprout_core.text.terms import search_terms

Kind = Literal["word", "number", "name", "negation", "filler"]


def _listed(words: str) -> list[str]:
    return words.split()


_FILLER = frozenset(
    _listed(
        """also additionally however therefore thus hence furthermore moreover overall finally
        lastly meanwhile while although though whereas because since such like well just very
        really actually indeed here other another each per both either own same via up out off
        over through during within upon among including include includes included various several
        certain especially particularly specifically generally typically usually often may might
        us re oh yes yeah ok okay sure certainly etc"""
    )
)
# Words with which a writer points at the sources, or at the answer itself.
_FRAMING = frozenset(
    search_terms(
        """passage article text source document context excerpt according based given provided
        mention state say note noting worth information answer question summary summarize conclusion
        conclude following follows step word describe discuss highlight suggest indicate"""
    )
)
_SIGNS = CURRENCIES | {"%": "percent", "°": "degree"}
_SPELLINGS = _SIGNS | {"usd": "dollar", "eur": "euro", "gbp": "pound"}

_TOKEN = re.compile(
    rf"""(?P<reference>\[\d{{1,3}}(?:,\ ?\d{{1,3}}){{0,9}}\]
        |\b(?:passage|source|step|document)s?\ \d\d?(?:(?:,|,?\ and|\ &)\ \d\d?){{0,9}}\b)
    |(?:(?P<minus>(?<![^\s(])[-−](?=\d))?
        (?P<number>(?-x:{NUMBER}))(?:(?<=\d)(?::00?\b|:00(?=[ap]m)|(?:st|nd|rd|th)\b))?)
    |[^\W\d_](?:[^\W\d_]|[\u0300-\u036f\u00ad]){{0,60}}(?:['’](?:t|s|re|ve|ll|d|m)\b)?
    |[{"".join(_SIGNS)}]""",
    re.IGNORECASE | re.VERBOSE,
)
_OPENS = re.compile(r"(?:^|[.!?:\n])[\s\"“'*(]*$")
_CLAUSE_END = re.compile(r"[,;:.!?()]|\bbut\b")
_NEGATION_REACH = 3
_PRICE = re.compile(r"([$€£]) ?(\d(?:[\d,.]{0,24}\d)?(?: (?:thousand|million|billion))?)(?!\w)")
_SEPARATOR = re.compile(r"(?<=\d),(?=\d{3}\b)|(?<=\d)[.:]00\b")
_PERCENT = re.compile(r" ?%| per cent\b")


class Word(NamedTuple):
    term: str
    kind: Kind
    start: int
    end: int


def read_words(text: str) -> list[Word]:
    """Every word but references to sources. "$1,200" gives the terms of "1200 dollars"."""
    words = []
    for match in _TOKEN.finditer(text):
        if match["reference"]:
            continue
        if match["number"]:
            term = "-" * bool(match["minus"]) + in_digits(parse_number(match["number"]))
            # Alone, "one" is a pronoun more often than a count.
            kind: Kind = "word" if match[0].lower() == "one" else "number"
        else:
            term, kind = _classify(match[0])
            before = text[max(match.start() - 6, 0) : match.start()]
            if kind == "word" and match[0][0].isupper() and not _OPENS.search(before):
                kind = "name"
        words.append(Word(term, kind, *match.span()))
    return words


def content(words: Sequence[Word]) -> list[Word]:
    """The words that carry a statement's facts."""
    return [word for word in words if word.kind not in ("filler", "negation")]


def negated_terms(text: str, words: Sequence[Word]) -> set[str]:
    """The terms that closely follow a negation, within its clause."""
    terms = set()
    reach = end = 0
    for word in words:
        if word.kind == "negation":
            excepted = text.startswith((" only", " just"), word.end) or text.startswith(
                ",", word.end
            )
            reach, end = 0 if excepted else _NEGATION_REACH, word.end
        elif reach and word.kind != "filler":
            reach = 0 if _CLAUSE_END.search(text, end, word.start) else reach
            if reach:
                terms.add(word.term)
                reach, end = reach - 1, word.end
    return terms


@lru_cache(maxsize=50_000)
def _classify(spelling: str) -> tuple[str, Kind]:
    plain = unicodedata.normalize("NFKC", spelling).casefold().replace("’", "'")
    if is_negation(plain):
        return "not", "negation"
    plain = plain.partition("'")[0]
    term = "".join(search_terms(_SPELLINGS.get(plain, plain)))
    if spelling == "May":  # The month, where "may" says nothing.
        return spelling, "word"
    if not term or plain in _FILLER or term in _FRAMING:
        return term or plain, "filler"
    return term, "word"


def plain_figures(text: str) -> str:
    """Spell amounts one way, since the entailment model takes "$1,200" to contradict "1200"."""
    text = _PRICE.sub(lambda price: f"{price[2]} {_SIGNS[price[1]]}s", text)
    text = _SEPARATOR.sub("", text)
    return _PERCENT.sub(" percent", text)
