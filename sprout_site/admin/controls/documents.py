"""Uploading documents, watching them index, and removing them."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from assistant.documents.batches import UploadResult, accept_batch
from assistant.documents.formats import SUFFIXES
from assistant.documents.restrictions import groups_of, restrict
from assistant.documents.versions import retire_documents, withdraw
from assistant.kinds.projects import documents_settings
from assistant.models import Document
from assistant.search.library import listed_documents
from sprout_core.errors import InputError
from sprout_core.limits import limits
from sprout_core.text.wording import counted
from sprout_site.admin.pagination import numbered_page
from sprout_site.admin.visits import ProjectVisit

MAX_NAMED = 20


def page(visit: ProjectVisit) -> HttpResponse:
    documents_settings(visit.project)
    documents = listed_documents(visit.project)
    listed = numbered_page(visit, documents.order_by("-id"))
    return visit.render(
        "documents",
        "Documents",
        page=listed,
        rows=[(document, groups_of(visit.project, document.name)) for document in listed],
        pending=documents.filter(status=Document.Status.PENDING).count(),
        ready=documents.filter(status=Document.Status.READY).count(),
        failed=documents.filter(status=Document.Status.FAILED).count(),
        suffixes=[*sorted(SUFFIXES), ".zip"],
        max_files=limits().max_upload_files,
    )


def upload(visit: ProjectVisit) -> HttpResponse:
    request = visit.request
    files, folder = request.FILES.getlist("files"), request.FILES.getlist("folder")
    if not (files or folder):
        raise InputError("Choose one or more files, or a folder, to upload.")
    # Django keeps only the last part of a file's name, so the page sends the paths apart.
    paths = request.POST.get("paths", "").split("//")
    if len(paths) != len(folder) or not all(paths):
        paths = [file.name or "" for file in folder]
    named: list[tuple[str, Any]] = [(file.name or "", file) for file in files]
    named += zip(paths, folder, strict=True)
    _tell(visit, accept_batch(visit.project, named, request.POST.get("groups", ""), visit.actor))
    return visit.redirect("documents")


def set_groups(visit: ProjectVisit, pk: int) -> HttpResponse:
    name = get_object_or_404(visit.project.documents.only("name", "project"), pk=pk).name
    restrict(visit.project, [name], visit.request.POST.get("groups", ""), actor=visit.actor)
    groups = groups_of(visit.project, name)
    visit.say(f"{name} is for {', '.join(groups) + ' only' if groups else 'everyone'}.")
    return visit.redirect("documents")


def remove(visit: ProjectVisit, pk: int) -> HttpResponse:
    document = get_object_or_404(visit.project.documents.defer(*Document.LARGE), pk=pk)
    if document.status == Document.Status.READY and "unused" not in visit.request.POST:
        retire_documents(visit.project, [document.name])
        visit.say(f"New answers will not cite {document.name}. Earlier ones keep what they cited.")
    elif withdraw(document):
        visit.say(f"That upload of {document.name} was removed. Any version in use stays.")
    else:
        raise InputError(f"{document.name} changed after the page was shown. Nothing was removed.")
    return visit.redirect("documents")


def _tell(visit: ProjectVisit, result: UploadResult) -> None:
    if result.added:
        visit.say(f"{counted(len(result.added), 'new file')} received.")
    for names, fate, level in (
        (result.replaced, "To be replaced, once read", messages.SUCCESS),
        (result.unchanged, "Unchanged", messages.INFO),
        (result.skipped, "Skipped, as the type is not read", messages.WARNING),
    ):
        if names:
            visit.say(f"{fate}: {_listed(names)}.", level)
    for remark in result.renamed[:MAX_NAMED]:
        visit.say(f"Two files were called {remark.document}. {remark.cause}", messages.WARNING)
    for remark in result.refused[:MAX_NAMED]:
        named = remark.cause.startswith(repr(remark.document))
        visit.say(remark.cause if named else f"{remark.document}: {remark.cause}", messages.ERROR)
    if rest := [remark.document for remark in result.refused[MAX_NAMED:]]:
        visit.say(f"Also refused: {_listed(rest)}.", messages.ERROR)
    if result == UploadResult():
        visit.say("The upload held no documents.", messages.WARNING)


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - MAX_NAMED:,} more" if len(names) > MAX_NAMED else ""
    return ", ".join(names[:MAX_NAMED]) + more
