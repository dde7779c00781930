"""What goes into the answering pipeline, and what comes out."""

from typing import Literal

from pydantic import BaseModel, Field, FiniteFloat

Span = tuple[int, int]
Veto = Literal["uncovered_language", "conflicting_sources"]
Reason = Literal["no_documents", "empty_question", "no_answer_found"]


class IndexedPassage(BaseModel, frozen=True):
    """A passage as it is stored. Its text is `document.text[start:end]`."""

    start: int
    end: int
    heading: str = Field(description="The document's title and the path of sections to here.")
    sentences: list[Span] = Field(description="Offsets within the passage.")
    vector: bytes = Field(description="The unit-length embedding, as little-endian float32.")
    terms: bytes = Field(description="A hash of each search term, as little-endian uint32.")


class Passage(BaseModel, frozen=True):
    """A stored passage, fetched to be read."""

    id: int
    document: str
    start: int = Field(description="Where the passage begins in its document's text.")
    text: str
    heading: str
    sentences: list[Span] = Field(description="Offsets within the passage.")


class Citation(BaseModel, frozen=True):
    """Whole sentences of a document: `document.text[start:end] == quote`."""

    passage_id: int
    document: str
    start: int
    end: int
    quote: str


class Retrieved(BaseModel, frozen=True):
    """A passage that was considered, and how far it got."""

    passage_id: int
    rank: int = Field(description="1 for the best by hybrid search.")
    cosine: float
    bm25: float
    score: float = Field(
        default=0.0, description="Cosine and BM25 combined, in standard deviations."
    )
    rerank: float | None = Field(
        default=None, description="The reranker's logit, if it was reranked."
    )
    read: bool = False


class Rival(BaseModel, frozen=True):
    """Another source's answer, which the draft cannot be squared with."""

    text: str
    citation: Citation


class Draft(BaseModel, frozen=True):
    """The best answer found, however poor: the confidence does the abstaining."""

    text: str | None = None
    reason: Reason | None = Field(default=None, description="Why there is no text.")
    citations: list[Citation] = Field(
        default=[], description="The draft's own first, then its rivals'."
    )
    evidence: dict[str, FiniteFloat] = {}
    retrievals: list[Retrieved] = []
    language: str = Field(default="en", description="The question's, as an ISO 639 code.")
    vetoes: list[Veto] = []
    rivals: list[Rival] = []
    source_language: str | None = Field(default=None, description="That of the cited passage.")
