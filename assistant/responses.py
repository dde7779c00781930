"""What callers get back."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from pydantic import BaseModel, Field

from assistant.models import Query
from assistant.submissions import Citation
from calibration.models import Action, Band, Project
from calibration.policies import PolicySummary, summarise_policy
from calibration.rules import band_label
from confessions.reports import ConfessionReport


class Decision(BaseModel):
    id: UUID
    created_at: datetime
    question: str
    external_id: str | None
    language: str | None
    tags: dict[str, str]
    action: Action
    reason: str | None = Field(description="The rule that fired, unless the action is `answer`.")
    vetoes: list[str]
    answer: str | None
    claims: list[dict[str, Any]]
    confidence: float = Field(description="The probability that the draft is right.")
    band: Band
    band_label: str
    citations: list[Citation]
    evidence: dict[str, float]
    policy: PolicySummary
    confession: ConfessionReport | None = Field(description="Null for a decision with no text.")


class AuditedDecision(Decision):
    """A Decision as auditors and the command line see it, with the draft even if withheld."""

    draft: str | None
    origin: str
    verdict: str | None = Field(description="The verdict that stands.")


class ReviewItem(BaseModel):
    """What a reviewer needs to judge a draft, and nothing that could sway them."""

    id: UUID
    question: str
    draft: str | None
    citations: list[Citation]
    sources: list[str]


def queries_of(project: Project) -> QuerySet[Query]:
    """The project's queries, with all that `show_decision` reads."""
    return (
        Query.objects.filter(decision__project=project)
        .select_related("decision__policy__fit", "decision__confession", "decision__review")
        .defer(
            "decision__policy__verdict_ids",
            "decision__policy__fit__parameters",
            "decision__policy__fit__data",
            "decision__policy__fit__candidates",
        )
    )


def show_decision(query: Query, *, with_draft: bool) -> Decision:
    decision = query.decision
    given = decision.action != Action.ABSTAIN
    confession = getattr(decision, "confession", None)
    fields = {
        "id": decision.id,
        "created_at": decision.created_at,
        "question": query.question,
        "external_id": query.external_id or None,
        "language": decision.language or None,
        "tags": decision.tags,
        "action": decision.action,
        "reason": decision.reason or None,
        "vetoes": decision.vetoes,
        "answer": query.draft if given else None,
        "claims": [],
        "confidence": decision.confidence,
        "band": decision.band,
        "band_label": band_label(decision.band, decision.language),
        "citations": query.citations if given or with_draft else [],
        "evidence": decision.evidence,
        "policy": summarise_policy(decision.policy, decision.fingerprint),
        "confession": confession.report if confession else None,
    }
    if not with_draft:
        return Decision.model_validate(fields)
    review = getattr(decision, "review", None)
    verdict = review.value if review else ""
    return AuditedDecision.model_validate(
        fields | {"draft": query.draft, "origin": decision.origin, "verdict": verdict or None}
    )


def show_for_review(query: Query) -> ReviewItem:
    return ReviewItem(
        id=query.pk,
        question=query.question,
        draft=query.draft,
        citations=query.citations,
        sources=query.details.get("sources", []),
    )
