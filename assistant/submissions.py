"""A draft with all that was learned about it, ready to be decided and recorded."""

import hashlib
import re
from typing import Any

from pydantic import BaseModel, Field

from assistant.answering.records import Retrieved
from calibration.deciding import Candidate


class Citation(BaseModel, frozen=True):
    document: str
    version: int = Field(description="The version of the document.")
    page: int | None
    start: int = Field(description="Characters into that version's stored text.")
    end: int
    quote: str


class Submission(Candidate, frozen=True):
    question: str = ""
    draft: str | None = None
    subject: str = ""
    external_id: str = ""
    citations: list[Citation] = []
    retrievals: list[Retrieved] = []
    details: dict[str, Any] = {}

    @property
    def digest(self) -> str:
        """Equal for the same draft to the same question, whatever their case and spacing."""
        if not (self.question.strip() and self.draft):
            return ""
        texts = [re.sub(r"\s+", " ", text).strip(" .?!¿¡") for text in (self.question, self.draft)]
        return hashlib.sha256("\0".join(texts).casefold().encode()).hexdigest()[:32]
