"""Asking a question, or trying an outside answer on the gate, and saying that it was wrong."""

from typing import Any
from uuid import UUID

from django import forms
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from assistant.decisions.ask import ask
from assistant.decisions.gate import gate, gating_kind
from assistant.decisions.responses import queries_of, show_decision
from assistant.kinds.requests import AskRequest
from assistant.models import Query
from assistant.search.library import current_documents
from calibration.models import Judgement, Kind, Origin, Project, Source
from calibration.review.verdicts import record_verdict
from sprout_core.validation import parse
from sprout_site.admin.claims import pieces
from sprout_site.admin.forms import VerdictForm, refusals_shown_on
from sprout_site.admin.quotes import in_context, retrievals_of
from sprout_site.admin.visits import ProjectVisit


class AskForm(forms.Form):
    question = forms.CharField(label="Your question", widget=forms.TextInput({"autofocus": True}))

    def submit(self, project: Project, subject: str) -> Query:
        return ask(project, parse(AskRequest, self.cleaned_data | {"subject": subject}))


class ItemForm(forms.Form):
    """Fields like the body of `POST gate`."""

    def submit(self, project: Project, subject: str) -> Query:
        item = gating_kind(project).parse(self.cleaned_data | {"subject": subject})
        # An item that was typed in is not the app's traffic, so no audit may draw it.
        return gate(project, [item], origin=Origin.EVALUATION)[0]


class ClassifyForm(ItemForm):
    text = forms.CharField(label="Text to classify", widget=forms.Textarea({"rows": 4}))


class GateForm(ItemForm):
    question = forms.CharField(required=False)
    answer = forms.CharField(label="Your assistant's answer", widget=forms.Textarea({"rows": 2}))
    confidence = forms.FloatField(
        label="The confidence that it stated",
        required=False,
        min_value=0,
        max_value=1,
        help_text="From 0 to 1. Give this, other answers or a source.",
    )
    samples = forms.CharField(
        label="Its other answers to the same question",
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="One a line.",
    )

    sources = forms.CharField(
        label="The source that it had to rest on",
        required=False,
        widget=forms.Textarea({"rows": 2}),
    )

    def clean_sources(self) -> list[str] | None:
        return [self.cleaned_data["sources"]] if self.cleaned_data["sources"] else None

    def clean_samples(self) -> list[str]:
        return [line for line in self.cleaned_data["samples"].splitlines() if line.strip()]


FORMS: dict[str, type[AskForm | ItemForm]] = {
    Kind.DOCUMENTS: AskForm,
    Kind.EXTERNAL: GateForm,
    Kind.CLASSIFIER: ClassifyForm,
}


def page(visit: ProjectVisit) -> HttpResponse:
    form = FORMS[visit.project.kind](visit.posted)
    if form.is_valid():
        with refusals_shown_on(form):
            return visit.redirect("answer", form.submit(visit.project, visit.actor).pk)
    return _render(visit, form)


def answer(visit: ProjectVisit, pk: UUID) -> HttpResponse:
    query = _own(visit, pk)
    shown = show_decision(query, with_draft=False)
    return _render(
        visit,
        FORMS[visit.project.kind](),
        shown=shown,
        pieces=pieces(query.draft, shown.claims),
        quotes=in_context(shown.citations, retrievals_of(query)),
        reported=_reported(visit, query),
        feedback=VerdictForm(),
    )


@transaction.atomic
def feedback(visit: ProjectVisit, pk: UUID) -> HttpResponse:
    query = _own(visit, pk)
    request = VerdictForm({**visit.posted.dict(), "verdict": Judgement.INCORRECT}).request()
    visit.project.lock()
    if not _reported(visit, query):
        record_verdict(query.decision, request, source=Source.FEEDBACK, judge=visit.actor)
    return visit.redirect("answer", pk)


def _render(visit: ProjectVisit, form: forms.Form, **more: Any) -> HttpResponse:
    asks = visit.project.kind == Kind.DOCUMENTS
    empty = asks and not current_documents(visit.project).exists()
    return visit.render("trying", "Try it", form=form, asks=asks, empty=empty, **more)


def _own(visit: ProjectVisit, pk: UUID) -> Query:
    return get_object_or_404(queries_of(visit.project), pk=pk, subject=visit.actor)


def _reported(visit: ProjectVisit, query: Query) -> bool:
    return query.decision.verdicts.filter(source=Source.FEEDBACK, judge=visit.actor).exists()
