"""A project's members and API keys."""

from django import forms
from django.contrib.auth.models import User
from django.http import HttpResponse, HttpResponseRedirect
from django.urls import reverse

from calibration.access import create_key, revoke_key, set_member
from calibration.models import Role
from calibration.models.projects import KEY_ROLES, MEMBER_ROLES
from sprout_core.errors import InputError
from sprout_site.admin.forms import cleaned
from sprout_site.admin.visits import ProjectVisit


class MemberForm(forms.Form):
    username = forms.CharField(max_length=150)
    role = forms.ChoiceField(choices=[(r.value, r.label) for r in MEMBER_ROLES], required=False)


class KeyForm(forms.Form):
    name = forms.CharField(max_length=64)
    role = forms.ChoiceField(choices=[(r.value, r.label) for r in KEY_ROLES], required=False)


def page(visit: ProjectVisit, secret: str = "") -> HttpResponse:
    return visit.render(
        "access",
        "Members and keys",
        members=visit.project.members.select_related("user").order_by("user__username"),
        keys=visit.project.keys.order_by("-id"),
        member_form=MemberForm(auto_id="member_%s"),
        key_form=KeyForm(auto_id="key_%s"),
        secret=secret,
    )


def member(visit: ProjectVisit) -> HttpResponse:
    """With no role, the member is removed."""
    values = cleaned(MemberForm(visit.posted))
    user, role = User.objects.filter(username=values["username"]).first(), values["role"]
    if user is None:
        raise InputError(f"There is no user {values['username']!r}. A superuser can add one.")
    set_member(visit.project, user, role or None, actor=visit.actor)
    visit.say(f"{user} now has the role {role}." if role else f"{user} is no longer a member.")
    if user == visit.user and role != Role.AUDITOR:
        return HttpResponseRedirect(reverse("admin:index"))
    return visit.redirect("access")


def add_key(visit: ProjectVisit) -> HttpResponse:
    values = cleaned(KeyForm(visit.posted))
    _, secret = create_key(visit.project, values["role"], name=values["name"], actor=visit.actor)
    return page(visit, secret)  # No redirect: the secret would have to be stored on the way.


def revoke(visit: ProjectVisit) -> HttpResponse:
    key = revoke_key(visit.project, cleaned(KeyForm(visit.posted))["name"], actor=visit.actor)
    visit.say(f"The key {key} no longer works.")
    return visit.redirect("access")
