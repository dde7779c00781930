"""What a check of an answer against its sources finds."""

from typing import Literal

from pydantic import BaseModel, Field, FiniteFloat

ClaimStatus = Literal["supported", "contradicted", "not_found"]
Status = Literal["supported", "unsupported", "not_applicable"]

SIGNALS: dict[str, str] = {
    "support": "The probability that the sources support the whole answer.",
    "supported_claims": "The share of the answer's claims that are supported.",
    "source_overlap": "The share of the answer's words that the sources use.",
    "entailment": "How surely the sources entail the least sure claim that the model read.",
    "contradiction": "How surely the sources contradict any claim that the model read.",
}


class Claim(BaseModel, frozen=True):
    """One statement of an answer: `answer[start:end] == text`."""

    text: str
    start: int
    end: int
    status: ClaimStatus
    support: float = Field(ge=0, le=1, description="The probability that the sources support it.")
    quote: str | None = Field(None, description="`sources[source][source_start:source_end]`.")
    source: int | None = Field(None, description="The quote's source, counted from 0.")
    source_start: int | None = None
    source_end: int | None = None


class FactCheck(BaseModel, frozen=True):
    """An answer is `supported` exactly when it has claims and all of them are."""

    status: Status
    support: float | None = Field(
        None, ge=0, le=1, description="The probability that the whole answer is supported."
    )
    claims: list[Claim] = []
    evidence: dict[str, FiniteFloat] = Field({}, description="The `SIGNALS`, for a project's Fit.")

    @property
    def contradicted(self) -> bool:
        return any(claim.status == "contradicted" for claim in self.claims)
