"""People's logins. What each may do is their role in a project, not a Django permission."""

from typing import Any

from django import forms
from django.contrib.auth import admin
from django.contrib.auth.models import Group, User
from django.http import HttpRequest
from unfold.admin import ModelAdmin
from unfold.forms import AdminPasswordChangeForm, UserChangeForm, UserCreationForm
from unfold.widgets import UnfoldAdminSelectWidget, UnfoldAdminTextInputWidget

from assistant.documents.restrictions import Audience
from calibration.access import set_member
from calibration.models import Project, Role
from calibration.models.projects import MEMBER_ROLES
from sprout_core.errors import InputError
from sprout_core.validation import parse


class NewUserForm(UserCreationForm):  # type: ignore[misc]
    project = forms.ModelChoiceField(
        Project.objects.all(),
        required=False,
        widget=UnfoldAdminSelectWidget,
        empty_label="None yet",
    )
    role = forms.ChoiceField(
        choices=[(role.value, role.label) for role in MEMBER_ROLES],
        required=False,
        widget=UnfoldAdminSelectWidget,
    )


class ChangeUserForm(UserChangeForm):  # type: ignore[misc]
    group_names = forms.CharField(
        label="Groups",
        required=False,
        widget=UnfoldAdminTextInputWidget,
        help_text="With commas between. They open restricted documents. Signing on replaces them.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["group_names"] = ", ".join(group.name for group in self.instance.groups.all())

    def clean_group_names(self) -> list[str]:
        try:
            return parse(Audience, {"groups": self.cleaned_data["group_names"]}).groups
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


class UserAdmin(admin.UserAdmin, ModelAdmin):  # type: ignore[misc, type-arg]
    form = ChangeUserForm
    add_form = NewUserForm
    change_password_form = AdminPasswordChangeForm
    list_display = ("username", "email", "projects", "state")
    list_filter = ()
    search_fields = ()
    sortable_by = ()
    actions = None
    add_fieldsets = ((None, {"fields": ("username", "password1", "password2", "project", "role")}),)
    fieldsets = (
        (None, {"fields": ("username", "password", "first_name", "last_name", "email")}),
        ("Access", {"fields": ("is_active", "is_superuser", "group_names")}),
    )

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).prefetch_related("memberships__project")

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        super().save_model(request, obj, form, change)
        if "group_names" in form.changed_data:
            names = form.cleaned_data["group_names"]
            obj.groups.set(Group.objects.get_or_create(name=name)[0] for name in names)
        if project := form.cleaned_data.get("project"):
            role, actor = form.cleaned_data["role"] or Role.ASKER, request.user.get_username()
            set_member(project, obj, role, actor=f"user:{actor}")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return super().changelist_view(request, {"title": "Users"})

    def projects(self, user: User) -> str:
        if user.is_superuser:
            return "All (superuser)"
        return ", ".join(f"{m.project} ({m.role})" for m in user.memberships.all()) or "None yet"

    def state(self, user: User) -> str:
        return "Active" if user.is_active else "Deactivated"

    def has_module_permission(self, request: HttpRequest) -> bool:
        return bool(getattr(request.user, "is_superuser", False))

    def has_change_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return self.has_module_permission(request)

    has_view_permission = has_add_permission = has_change_permission

    # The record names people by their username, so one is never changed or freed for reuse.
    def get_readonly_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        own = (
            ["is_active", "is_superuser"] if obj == request.user else []
        )  # No locking oneself out.
        return ["username", *own] if obj else []

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        return False
