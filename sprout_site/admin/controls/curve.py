"""The trade between coverage and error, and adopting an objective."""

from decimal import Decimal
from typing import Any, NamedTuple

from django import forms
from django.http import HttpResponse

from assistant.kinds.projects import save_project
from calibration.cards.render.project_card import project_card
from calibration.reports.schema import ReportDetail
from calibration.reports.store import read_report
from calibration.settings import LoopSettings
from sprout_core.text.wording import number, share
from sprout_site.admin.forms import reason_field, refusals_shown_on
from sprout_site.admin.reports.charts import coverage
from sprout_site.admin.standing import standing_of
from sprout_site.admin.visits import ProjectVisit


class ObjectiveChoice(NamedTuple):
    title: str
    promise: str
    settings: list[str]


_TESTED = "Certified only if its error is within the cap."
OBJECTIVES = {
    "max_error": ObjectiveChoice(
        "Cap the error", "Answers as much as the reviews can certify.", ["max_error"]
    ),
    "coverage": ObjectiveChoice("Answer a set share", _TESTED, ["target_coverage"]),
    "cost": ObjectiveChoice("Spend the least", _TESTED, ["error_cost", "review_cost"]),
    "manual": ObjectiveChoice(
        "Set it by hand", "Never certified: the project loses its guarantee.", ["flag_threshold"]
    ),
}
_IN_PER_CENT = ("max_error", "target_coverage")


class ObjectiveForm(forms.Form):
    objective = forms.ChoiceField(choices=[(name, o.title) for name, o in OBJECTIVES.items()])
    max_error = forms.FloatField(label="Wrong answers allowed (%)", min_value=0, max_value=100)
    target_coverage = forms.FloatField(label="Share to answer (%)", min_value=0, max_value=100)
    error_cost = forms.FloatField(label="Cost of a wrong answer", min_value=0)
    review_cost = forms.FloatField(label="Cost of a review", min_value=0)
    flag_threshold = forms.FloatField(label="Confidence, 0 to 1", min_value=0, max_value=1)
    reason = reason_field(required=True)

    def __init__(self, data: Any, settings: LoopSettings) -> None:
        initial = settings.model_dump()
        initial |= {name: f"{initial[name] * 100:.10g}" for name in _IN_PER_CENT}
        super().__init__(data, initial=initial)
        chosen = data and data.get("objective")
        for value, objective in OBJECTIVES.items():
            for name in objective.settings:
                self.fields[name].required = value == chosen

    def options(self) -> list[tuple[str, str, str, list[forms.BoundField]]]:
        return [
            (value, title, promise, [self[name] for name in names])
            for value, (title, promise, names) in OBJECTIVES.items()
        ]

    def changes(self) -> dict[str, Any]:
        objective = self.cleaned_data["objective"]
        changes = {name: self.cleaned_data[name] for name in OBJECTIVES[objective].settings}
        for name in changes.keys() & _IN_PER_CENT:
            changes[name] = float(Decimal(str(changes[name])) / 100)
        return changes | {"objective": objective}


def page(visit: ProjectVisit) -> HttpResponse:
    form = ObjectiveForm(visit.posted, visit.project.loop)
    if form.is_valid():
        with refusals_shown_on(form):
            changes, reason = form.changes(), form.cleaned_data["reason"]
            name = visit.project.name
            now = standing_of(save_project(name, changes=changes, actor=visit.actor, reason=reason))
            visit.say(f"{now.policy} is in force.")
            return visit.redirect("curve")
    stored = visit.project.reports.order_by("id").last()
    report = read_report(stored) if stored else None
    explorer = _explorer(report) if report and report.current.curve else {}
    standing = standing_of(visit.project)
    return visit.render("curve", "Coverage curve", form=form, standing=standing, **explorer)


def _explorer(report: ReportDetail) -> dict[str, Any]:
    current, traffic = report.current, report.traffic
    active_days = len([day for day in traffic.days if day.decisions]) or 1
    drafts_a_day = sum(found.count for found in traffic.histogram) / active_days

    def stop(threshold: str, answered: int, errors: int, bound: float | None) -> dict[str, Any]:
        left = 1 - answered / current.labels
        return {
            "coverage": answered / current.labels,
            "error": errors / answered if answered else None,
            "errors": errors / current.labels,
            "text": {
                "threshold": threshold,
                "coverage": share(answered / current.labels),
                "answered": f"{answered:,} of {current.labels:,} labelled drafts",
                "error": share(errors / answered if answered else None),
                "errors": f"{errors:,} of {answered:,} answers",
                "bound": share(bound),
                "load": share(left),
                "daily": f", about {left * drafts_a_day:,.0f} a day" if drafts_a_day else "",
            },
        }

    stops = [stop("above all", 0, 0, None)] + [
        stop(number(p.threshold), p.answered, p.errors, p.error_bound)
        | {"confidence": p.confidence}
        for p in current.curve
    ]
    chart = coverage(report, project_card(report))
    start = sum(point.threshold >= report.policy.flag_threshold for point in current.curve)
    return {"report": report, "chart": chart, "stops": stops, "start": start}
