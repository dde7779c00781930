"""A citation's quote, shown inside the passage that it came from."""

from collections.abc import Sequence
from typing import NamedTuple

from assistant.kinds.submissions import Citation
from assistant.models import Query, Retrieval


class Quote(NamedTuple):
    citation: Citation
    heading: str = ""
    before: str = ""
    after: str = ""


def retrievals_of(query: Query) -> list[Retrieval]:
    unread = ("vector", "terms", "document__blocks", "document__text", "document__upload")
    found = query.retrievals.select_related("passage__document")
    return list(found.defer(*(f"passage__{column}" for column in unread)))


def in_context(citations: Sequence[Citation], retrievals: Sequence[Retrieval]) -> list[Quote]:
    return [_in_context(citation, retrievals) for citation in citations]


def _in_context(citation: Citation, retrievals: Sequence[Retrieval]) -> Quote:
    for passage in (retrieval.passage for retrieval in retrievals):
        start, end = citation.start - passage.start, citation.end - passage.start
        same = passage.document.name == citation.document
        if same and start >= 0 and passage.text[start:end] == citation.quote:
            return Quote(citation, passage.heading, passage.text[:start], passage.text[end:])
    return Quote(citation)
