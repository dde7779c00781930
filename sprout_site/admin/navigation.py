"""The sidebar: each project's pages, as far as the user's role reaches."""

from typing import NamedTuple

from django.contrib.auth.models import User
from django.urls import reverse

from assistant.kinds.registry import kind_named
from calibration.models import Project, Role
from sprout_site.admin.visits import READERS, page_url, roles_of

_PAGES = [
    ("report", "Report card", "monitoring", Role.OBSERVER),
    ("curve", "Coverage curve", "tune", Role.OBSERVER),
    ("review", "Review", "fact_check", Role.REVIEWER),
    ("history", "History", "history", Role.OBSERVER),
    ("try", "Try it", "chat", Role.ASKER),
    ("documents", "Documents", "description", Role.OBSERVER),
    ("policies", "Policies", "policy", Role.OBSERVER),
    ("alerts", "Alerts", "notifications", Role.OBSERVER),
    ("settings", "Settings", "settings", Role.OBSERVER),
    ("access", "Members and keys", "key", Role.OBSERVER),
]


class Link(NamedTuple):
    title: str
    icon: str
    url: str
    current: bool


class Group(NamedTuple):
    project: str
    links: list[Link]
    open: bool


class Navigation(NamedTuple):
    top: list[Link]
    groups: list[Group]
    bottom: list[Link]


def navigation(user: User, here: str) -> Navigation:
    def link(title: str, icon: str, url: str) -> Link:
        return Link(title, icon, url, here.startswith(url.removesuffix("/")))

    roles = roles_of(user)
    kinds = Project.objects.values_list("name", "kind")
    with_documents = {name for name, kind in kinds if kind_named(kind).has_documents}
    groups = []
    for name, role in roles.items():
        titles = {"try": "Ask"} if name in with_documents else {}
        links = [
            link(titles.get(page, title), icon, page_url(name, page))
            for page, title, icon, needed in _PAGES
            if role in (needed, Role.AUDITOR) and (page != "documents" or name in with_documents)
        ]
        shown = len(roles) == 1 or len(links) == 1 or any(found.current for found in links)
        groups.append(Group(name, links, shown))

    top, bottom, home = [], [], reverse("admin:index")
    if user.is_superuser or set(READERS) & set(roles.values()):
        top.append(Link("Overview", "dashboard", home, here == home))
        bottom.append(link("Notes", "menu_book", reverse("admin:notes")))
    if user.is_superuser:
        bottom.append(link("New project", "add_circle", reverse("admin:new_project")))
        bottom.append(link("Users", "group", reverse("admin:auth_user_changelist")))
    return Navigation(top, groups, bottom)
