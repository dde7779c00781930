"""Join the headings, paragraphs and rows that a reader finds into one stored text."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from assistant.documents.formats.text import Block, DocumentText
from sprout_core.decoding import clean
from sprout_core.limits import check_limit, limits

_PIECE = 65_536
_INVISIBLE = re.compile("[\x01-\x08\x0e-\x1b\xad\u200b\ufeff]")


class Part(NamedTuple):
    kind: Literal["heading", "paragraph", "row"]
    text: str
    level: int = 0


def tidy(text: str) -> str:
    """`text` on one line, without invisible characters."""
    text = _INVISIBLE.sub("", clean(text))
    if len(text) > limits().max_document_chars:  # As a list of words it would be 20 times larger.
        pieces = (text[start : start + _PIECE] for start in range(0, len(text), _PIECE))
        check_length(sum(len("".join(piece.split())) for piece in pieces))
    return " ".join(text.split())


def check_length(characters: int) -> None:
    check_limit("max_document_chars", characters, "The number of characters in the document")


def check_elements(count: int) -> None:
    check_limit("max_document_elements", count, "The number of tags in the document")


def assemble(parts: Iterable[Part]) -> DocumentText:
    """One block for each part that has text, with a blank line between them."""
    texts, blocks, start = [], [], 0
    for part in parts:
        if text := tidy(part.text):
            end = start + len(text)
            check_length(end)
            texts.append(text)
            blocks.append(Block(kind=part.kind, start=start, end=end, level=part.level))
            start = end + 2
    return DocumentText(text="\n\n".join(texts), blocks=blocks)
