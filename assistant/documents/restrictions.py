"""Keeping a document to some groups of askers."""

from collections.abc import Collection, Iterable

from django.db import transaction

from assistant.documents.versions import document_name
from assistant.kinds.projects import documents_settings
from assistant.kinds.requests import Groups
from assistant.search.library import current_documents, revision_of
from calibration.models import Change, Project
from calibration.models.records import append
from calibration.policy.watch import documents_changed
from sprout_core.schemas import Schema
from sprout_core.validation import parse


class Audience(Schema, extra="forbid"):
    groups: Groups


@transaction.atomic
def restrict(
    project: Project, names: Iterable[str], groups: str | list[str], *, actor: str
) -> None:
    """Keep these documents to `groups`, or with none open them to all. They need not exist yet,
    so a file can be restricted before anyone could be answered from it.

    As text, `groups` has commas between its names.
    """
    documents_settings(project)
    wanted = parse(Audience, {"groups": groups}).groups
    project.lock()
    change = Change(project=project, actor=actor, what="restriction")
    revision, in_use = revision_of(project) + 1, 0
    for name in map(document_name, names):
        if (before := groups_of(project, name)) != wanted:
            change.before[name], change.after[name] = before, wanted
            project.restrictions.filter(name=name).delete()
            if wanted:
                project.restrictions.create(name=name, groups=wanted)
            in_use += current_documents(project).filter(name=name).update(revision=revision)
    if change.after:
        append([change])
    if in_use:  # Some askers now get other drafts.
        documents_changed(project)


def groups_of(project: Project, name: str) -> list[str]:
    return project.restrictions.filter(name=name).values_list("groups", flat=True).first() or []


def may_read(project: Project, name: str, groups: Collection[str]) -> bool:
    needed = groups_of(project, name)
    return not needed or not set(needed).isdisjoint(groups)
