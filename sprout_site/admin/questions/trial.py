"""Trying an outside answer or a text on the gate. A documents project has a conversation."""

from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpResponse

from assistant.decisions.gate import gate, gating_kind
from assistant.decisions.responses import show_decision
from assistant.models import Query
from calibration.models import Origin, Project
from sprout_site.admin.display.claims import pieces
from sprout_site.admin.forms import refusals_shown_on
from sprout_site.admin.questions.conversation import conversation
from sprout_site.admin.questions.feedback import reported_among
from sprout_site.admin.questions.threads import own_query
from sprout_site.admin.visits import ProjectVisit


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


FORMS: dict[str, type[ItemForm]] = {"question": GateForm, "text": ClassifyForm}  # By input field.


def page(visit: ProjectVisit) -> HttpResponse:
    if visit.kind.has_documents:
        return conversation(visit)
    form = FORMS[visit.kind.input_field](visit.posted)
    if form.is_valid():
        with refusals_shown_on(form):
            return visit.redirect("answer", form.submit(visit.project, visit.actor).pk)
    return _render(visit, form)


def answer(visit: ProjectVisit, pk: UUID) -> HttpResponse:
    if visit.kind.has_documents:
        return conversation(visit, pk)
    query = own_query(visit, pk)
    shown = show_decision(query, with_draft=False)
    return _render(
        visit,
        FORMS[visit.kind.input_field](),
        shown=shown,
        pieces=pieces(query.draft, shown.claims),
        reported=bool(reported_among(visit, [query])),
    )


def _render(visit: ProjectVisit, form: forms.Form, **more: Any) -> HttpResponse:
    return visit.render("trial", "Try it", form=form, **more)
