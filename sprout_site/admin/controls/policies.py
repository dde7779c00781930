"""The timeline of policies and changes, and an auditor's controls over them."""

import json
from typing import Any, NamedTuple

from django import forms
from django.db.models import Value
from django.http import HttpResponse

from assistant.kinds.projects import save_project
from assistant.kinds.settings import pipeline_of
from calibration.models import Change, Fit, Policy, RefitRequest
from calibration.policy.current import policies_of
from calibration.policy.refit import pin_fit, roll_back
from sprout_site.admin.forms import cleaned, reason_field
from sprout_site.admin.pagination import numbered_page
from sprout_site.admin.standing import standing_of
from sprout_site.admin.visits import ProjectVisit
from sprout_site.jobs.refits import request_refit

CAUSES = {
    "created": "The project was created",
    "refit": "Re-fit",
    "settings": "Settings changed",
    "pin": "A Fit was pinned",
    "unpin": "The Fit was unpinned",
    "key": "Keys changed",
    "member": "Members changed",
}


class ControlForm(forms.Form):
    reason = reason_field(required=True)
    fit = forms.IntegerField(required=False, min_value=1, max_value=2**31 - 1)
    paused = forms.BooleanField(required=False)


class Difference(NamedTuple):
    name: str
    before: str
    after: str


def page(visit: ProjectVisit) -> HttpResponse:
    project = visit.project
    standing = standing_of(project)
    columns = ("created_at", "is_policy", "pk")
    policies, changes = (
        model.objects.filter(project=project).annotate(is_policy=Value(model is Policy))
        for model in (Policy, Change)
    )
    moments = policies.values_list(*columns).union(changes.values_list(*columns), all=True)
    shown = numbered_page(visit, moments.order_by("-created_at", "-is_policy", "-pk"), 20)
    return visit.render(
        "policies",
        "Policies",
        standing=standing,
        page=shown,
        events=_events(visit, list(shown)),
        fits=Fit.objects.filter(project=project).order_by("-number")[:100],
        refit=RefitRequest.objects.filter(project=project).first(),
    )


def refit(visit: ProjectVisit) -> HttpResponse:
    request_refit(visit.project, actor=visit.actor)
    return visit.redirect("policies")


def pin(visit: ProjectVisit) -> HttpResponse:
    """With no Fit, re-fits choose again."""
    values, project = cleaned(ControlForm(visit.posted)), visit.project
    number, reason = values["fit"], values["reason"]
    policy = pin_fit(project, pipeline_of(project), number, actor=visit.actor, reason=reason)
    return _now_in_force(visit, policy)


def back(visit: ProjectVisit) -> HttpResponse:
    reason, project = cleaned(ControlForm(visit.posted))["reason"], visit.project
    policy = roll_back(project, pipeline_of(project), actor=visit.actor, reason=reason)
    return _now_in_force(visit, policy)


def pause(visit: ProjectVisit) -> HttpResponse:
    values = cleaned(ControlForm(visit.posted))
    changes = {"paused": values["paused"]}
    save_project(visit.project.name, changes=changes, actor=visit.actor, reason=values["reason"])
    visit.say(f"{visit.project} {'is paused' if values['paused'] else 'answers again'}.")
    return visit.redirect("policies")


def _now_in_force(visit: ProjectVisit, policy: Policy) -> HttpResponse:
    visit.say(f"{policy} is in force, with {policy.fit}.")
    return visit.redirect("policies")


def _events(visit: ProjectVisit, moments: list[Any]) -> list[dict[str, Any]]:
    """Each Policy with how it differs from the one before, and each Change with what it changed."""
    light = policies_of(visit.project).defer("verdict_ids", "fit__data", "fit__candidates")
    policies = light.in_bulk([pk for _, is_policy, pk in moments if is_policy])
    earlier = light.filter(version__in=[policy.version - 1 for policy in policies.values()])
    by_version = {policy.version: _facts(policy) for policy in earlier}
    changes = Change.objects.in_bulk([pk for _, is_policy, pk in moments if not is_policy])

    events = []
    for _, is_policy, pk in moments:
        if is_policy:
            policy = policies[pk]
            before = by_version.get(policy.version - 1)
            event = {
                "record": policy,
                "title": "Nightly re-fit" if policy.night else _cause(policy.cause),
                "guarantee": policy.guarantee_for(policy.fit.fingerprint),
                "judges": sorted(policy.judges.items()),
                "differences": _differences(before, _facts(policy)) if before else [],
            }
        else:
            change = changes[pk]
            title = "The pinned Fit changed" if change.what == "pin" else _cause(change.what)
            differences = _differences(
                change.before, change.after, hide_urls=not visit.user.is_superuser
            )
            event = {"record": change, "title": title, "differences": differences}
        events.append(event)
    return events


def _cause(cause: str) -> str:
    return CAUSES.get(cause, cause.capitalize())


def _facts(policy: Policy) -> dict[str, Any]:
    return {
        "status": policy.certificate["status"],
        "objective": policy.objective,
        "flag_threshold": round(policy.flag_threshold, 3),
        "abstain_threshold": round(policy.abstain_threshold, 3),
        "compares": policy.compares,
        "fit": str(policy.fit),
        "labels": policy.certificate["labels"],
    }


def _differences(
    before: dict[str, Any], after: dict[str, Any], *, hide_urls: bool = False
) -> list[Difference]:
    def show(value: Any) -> str:
        if value in (None, "", []):
            return "none"
        text = value if isinstance(value, str) else json.dumps(value)
        return "hidden" if hide_urls and "://" in text else text  # A URL often holds a token.

    return [
        Difference(name, show(before.get(name)), show(after.get(name)))
        for name in {**before, **after}
        if before.get(name) != after.get(name)
    ]
