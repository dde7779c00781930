"""What goes into the answering pipeline, and what comes out."""

from typing import Literal

from pydantic import BaseModel, Field, FiniteFloat

from assistant.search.records import Retrieved

Veto = Literal["uncovered_language", "conflicting_sources"]
Reason = Literal["no_documents", "empty_question", "no_answer_found"]


class Citation(BaseModel, frozen=True):
    """Whole sentences of a document: `document.text[start:end] == quote`."""

    passage_id: int
    document: str
    start: int
    end: int
    quote: str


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
