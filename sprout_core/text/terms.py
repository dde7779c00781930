"""The words that keyword search matches, and their stored form."""

import re
import threading
import unicodedata
import zlib
from collections.abc import Callable, Iterable
from functools import cache, lru_cache

import numpy as np
import Stemmer
from numpy.typing import NDArray

TERM_ID = np.dtype("<u4")

STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about am an and any are as at be been being but by can could d did do does for from
        had has have he her him his how i if in into is it its ll m many me much my of on or our
        s shall she should so some t than that the their them then there these they this those to
        ve was we were what when where which who whom whose why will with would you your""",
    )
)

_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
_LETTERS = rf"[^\W_{_IDEOGRAPHS}]+"
_COMPOUND = re.compile(rf"[{_IDEOGRAPHS}]|{_LETTERS}(?:[-\u2010]{_LETTERS})*")
_INVISIBLE = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d]")
_WORD_OR_SIGN = re.compile(rf"[{_IDEOGRAPHS}%$£¥\u20a0-\u20cf\U0001f300-\U0001faff]|{_LETTERS}")
_APOSTROPHES = re.compile("['`\u00b4\u2018\u2019\u02bc\u2032]")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")

_stemming = threading.Lock()  # A Stemmer keeps state between calls.


def search_terms(text: str, *, joined: bool = True, language: str = "en") -> list[str]:
    """Stems, without accents or stop words.

    With `joined`, "part-time" also gives "parttime", so that either spelling finds the other.
    """
    words = []
    for compound in _COMPOUND.findall(_plain(text)):
        parts = compound.replace("\u2010", "-").split("-")
        words += parts
        if joined and len(parts) > 1:
            words.append("".join(parts))
    return [_stem(word, language) for word in words if word not in STOP_WORDS]


def plain_words(text: str) -> list[str]:
    """Every word and sign, without case or accents. An apostrophe parts words, as in "l'été"."""
    return _WORD_OR_SIGN.findall(_plain(_APOSTROPHES.sub(" ", text)))


def _plain(text: str) -> str:
    return _THOUSANDS.sub("", _INVISIBLE.sub("", unicodedata.normalize("NFKD", text)).casefold())


def term_ids(terms: Iterable[str]) -> NDArray[np.uint32]:
    """Hashes, so that no vocabulary has to be stored or kept in step."""
    return np.array([zlib.crc32(term.encode()) for term in terms], dtype=TERM_ID)


@lru_cache(maxsize=50_000)
def _stem(word: str, language: str = "en") -> str:
    with _stemming:
        return _stemmer(language)(word)


@cache
def _stemmer(language: str) -> Callable[[str], str]:
    try:
        return Stemmer.Stemmer(language).stemWord  # type: ignore[no-any-return]
    except KeyError:  # Snowball has no rules for it.
        return str
