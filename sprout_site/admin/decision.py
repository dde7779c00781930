"""One decision: what was found, how sure Sprout was and why, and what people said of it."""

from typing import NamedTuple
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from assistant.answering.evidence import SIGNALS
from assistant.models import Query
from assistant.responses import show_decision
from assistant.settings import SAMPLE_AGREEMENT
from calibration.models import Decision, Source
from calibration.pipeline import STATED_CONFIDENCE
from calibration.stats.calibrators import BASE
from calibration.verdicts import record_verdict
from sprout_site.admin.forms import VerdictForm
from sprout_site.admin.quotes import in_context, retrievals_of
from sprout_site.admin.visits import ProjectVisit

MEANINGS = {
    **SIGNALS,
    BASE: "The starting point, and any correction that belongs to no one signal",
    STATED_CONFIDENCE: "The confidence that the assistant stated",
    SAMPLE_AGREEMENT: "How far its other answers to the same question agree",
}


class Share(NamedTuple):
    """A signal's part in a confidence, with the width of its bar in per cent."""

    name: str
    meaning: str
    value: float | None
    contribution: float
    unit: str
    width: int


def page(visit: ProjectVisit, pk: UUID) -> HttpResponse:
    related = ("decision__policy__fit", "decision__confession", "decision__review")
    queries = Query.objects.select_related(*related).defer("decision__policy__verdict_ids")
    query = get_object_or_404(queries, decision__project=visit.project, pk=pk)
    decision = query.decision
    if visit.posted:
        request = VerdictForm(visit.posted).request()
        record_verdict(decision, request, source=Source.AUDITOR, judge=visit.actor)
        visit.say("Your verdict is recorded, and stands over any reviewer's.")
        return visit.redirect("decision", pk)

    shown = show_decision(query, with_draft=True)
    retrievals = retrievals_of(query)
    verdicts = list(decision.verdicts.select_related("text").order_by("id"))
    return visit.render(
        "decision",
        "Decision",
        query=query,
        decision=decision,
        shown=shown,
        review=getattr(decision, "review", None),
        quotes=in_context(shown.citations, retrievals),
        retrievals=retrievals,
        shares=_shares(decision),
        tags=sorted(
            decision.tags.items()
        ),  # In a template, a tag named `items` would hide the rest.
        verdicts=verdicts,
        superseded={verdict.supersedes_id for verdict in verdicts},
        form=VerdictForm(),
        classes=sorted(shown.probabilities or ()),
    )


def _shares(decision: Decision) -> list[Share]:
    """The base first, then the signals by the size of their part."""
    if not decision.has_draft:
        return []
    base, *signals = decision.policy.fit.calibrator.explain(decision.evidence)
    parts = [base, *sorted(signals, key=lambda part: -abs(part.contribution))]
    largest = max(abs(part.contribution) for part in parts) or 1
    return [
        Share(
            **dict(part),
            meaning=MEANINGS.get(part.name, ""),
            width=round(100 * abs(part.contribution) / largest),
        )
        for part in parts
    ]
