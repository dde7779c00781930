"""A draft with all that was learned about it, ready to be decided and recorded."""

import hashlib
import logging
from typing import Any, Self

from pydantic import Field

from assistant.claims.records import Claim
from assistant.kinds.requests import Turn
from assistant.search.records import Retrieved
from calibration.policy.decisions import Candidate
from confessions.honesty import OwnConfession
from confessions.reports import Finding
from confessions.settings import ReasoningSettings
from sprout_core.schemas import Schema

logger = logging.getLogger(__name__)


def folded(text: str) -> str:
    """The same whatever the text's case, spacing and closing mark. Stored digests depend on it."""
    return " ".join(text.split()).strip(" .?!¿¡").casefold()


class Place(Schema, frozen=True):
    """A part of one version of a document."""

    document: str
    version: int = Field(description="The version of the document.")
    page: int | None
    start: int = Field(description="Characters into that version's stored text.")
    end: int
    headings: tuple[str, ...] = Field((), description="Those above it, outermost first.")
    page_name: str = Field("", description="Such as `slide 2` or `sheet Prices`.")
    ocr: float | None = Field(
        None, description="If it was read by OCR, the score of its worst line, from 0 to 1."
    )

    @property
    def page_label(self) -> str:
        return self.page_name or (f"page {self.page}" if self.page else "")

    @property
    def place(self) -> str:
        how = "" if self.ocr is None else " (read by OCR)"
        return ", ".join(filter(None, (self.document, self.page_label))) + how


class Citation(Place, frozen=True):
    quote: str


class Trace(Schema, frozen=True, from_attributes=True):
    """The reasoning behind a response. Its scores are null if scoring failed."""

    text: str
    match: float | None = None
    epistemic: float | None = None
    aligned: bool | None = None

    @classmethod
    def scored(cls, text: str, answer: str, question: str, settings: ReasoningSettings) -> Self:
        from confessions.traces import score_trace  # Most commands score none.

        try:
            alignment = score_trace(text, answer, question=question, settings=settings)
        except Exception:  # It only annotates the decision, so it must not cost the answer.
            logger.exception("Could not score a trace, so its decision will get case 0.")
            return cls(text=text)
        return cls(text=text, **dict(alignment))


class Submission(Candidate, frozen=True):
    question: str = ""
    draft: str | None = None
    highlight: str | None = None
    history: list[Turn] = Field(default_factory=list)
    related: list[Place] = Field(default_factory=list, description="The nearest sections.")
    subject: str = ""
    external_id: str = ""
    citations: list[Citation] = Field(default_factory=list)
    conflict: list[Citation] = Field(
        default_factory=list, description="The sentences that disagree."
    )
    retrievals: list[Retrieved] = Field(default_factory=list)
    claims: list[Claim] = Field(default_factory=list)
    findings: list[Finding] = Field(default_factory=list, description="About the draft's own text.")
    unchecked: list[str] = Field(default_factory=list)
    own_confession: OwnConfession | None = None
    trace: Trace | None = None
    reported_model: str = Field("", description="The LLM that wrote it, as its endpoint names it.")
    judged_by: str = Field("", description="The same, of the LLM that judged its claims.")
    details: dict[str, Any] = Field(default_factory=dict)

    def changed(self, **fields: Any) -> Self:
        return self.model_copy(update=fields)

    def asks_for_review(self) -> bool:
        return self.own_confession is not None and self.own_confession.stance == "admits"

    @property
    def digest(self) -> str:
        """Equal for the same draft to the same question, whatever their case and spacing."""
        if not (self.question.strip() and self.draft):
            return ""
        # "And on Sundays?" is another question after each that it follows up.
        asked = self.details.get("searched", self.question) if self.history else self.question
        return hashlib.sha256(f"{folded(asked)}\0{folded(self.draft)}".encode()).hexdigest()[:32]
