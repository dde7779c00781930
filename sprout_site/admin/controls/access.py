"""A project's members and API keys."""

from django import forms
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpResponse, HttpResponseRedirect
from django.urls import reverse

from calibration.access import create_key, keys_left_behind, revoke_key, set_member
from calibration.models import Role
from calibration.models.projects import KEY_ROLES, MEMBER_ROLES
from sprout_core.errors import InputError
from sprout_site.admin.forms import cleaned, refusals_shown_on
from sprout_site.admin.visits import ProjectVisit


class MemberForm(forms.Form):
    username = forms.CharField(max_length=150)
    role = forms.ChoiceField(choices=[(r.value, r.label) for r in MEMBER_ROLES], required=False)
    password = forms.CharField(
        label="Their first password, if they have no login yet",
        required=False,
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )

    def user(self, *, may_create: bool) -> User:
        """The user of that name, made now if there is none and a password was given."""
        name, password = self.cleaned_data["username"], self.cleaned_data["password"]
        if user := User.objects.filter(username=name).first():
            if password:
                raise InputError(f"password: {name} has a login already, so leave this empty.")
            return user
        if not (may_create and password):
            advice = "Give a password to add them" if may_create else "A superuser can add one"
            raise InputError(f"username: There is no user “{name}”. {advice}.")
        fields = {"username": name, "password1": password, "password2": password}
        login: UserCreationForm[User] = UserCreationForm(fields)
        for field, causes in login.errors.items():
            raise InputError(f"{field.rstrip('12')}: {causes[0]}")
        return login.save()


class KeyForm(forms.Form):
    name = forms.CharField(max_length=64)
    role = forms.ChoiceField(choices=[(r.value, r.label) for r in KEY_ROLES], required=False)


def page(visit: ProjectVisit, **sent: object) -> HttpResponse:
    blank = {"member_form": MemberForm(auto_id="member_%s"), "key_form": KeyForm(auto_id="key_%s")}
    return visit.render(
        "access",
        "Members and keys",
        status=200,
        members=visit.project.members.select_related("user").order_by("user__username"),
        keys=visit.project.keys.order_by("-id"),
        left_behind=keys_left_behind(visit.project).items(),
        **blank | sent,
    )


def member(visit: ProjectVisit) -> HttpResponse:
    """With no role, the member is removed."""
    form = MemberForm(visit.posted, auto_id="member_%s")
    if form.is_valid():
        with refusals_shown_on(form), transaction.atomic():
            user, role = form.user(may_create=visit.user.is_superuser), form.cleaned_data["role"]
            steps_down = user == visit.user and role != Role.AUDITOR and not user.is_superuser
            if steps_down and not visit.confirmed:
                return visit.render("step_down", "Give up your role?", role=role)
            set_member(visit.project, user, role or None, actor=visit.actor)
            now = f"now has the role {role}" if role else "is no longer a member"
            visit.say(f"{user} {now}{'' if user.is_active else ', but is deactivated'}.")
            if steps_down:
                return HttpResponseRedirect(reverse("admin:index"))
            return visit.redirect("access")
    return page(visit, member_form=form)


def add_key(visit: ProjectVisit) -> HttpResponse:
    form = KeyForm(visit.posted, auto_id="key_%s")
    if form.is_valid():
        role, name = form.cleaned_data["role"], form.cleaned_data["name"]
        try:
            _, secret = create_key(visit.project, role, name=name, actor=visit.actor)
            return page(visit, secret=secret)  # A redirect would have to store the secret.
        except InputError as error:
            form.add_error("name" if role else "role", str(error))
    return page(visit, key_form=form)


def revoke(visit: ProjectVisit) -> HttpResponse:
    for name in visit.request.POST.getlist("name") or [""]:
        key = revoke_key(visit.project, cleaned(KeyForm({"name": name}))["name"], actor=visit.actor)
        visit.say(f"The key {key} no longer works.")
    return visit.redirect("access")
