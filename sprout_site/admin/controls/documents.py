"""Uploading documents, watching them index, and removing them."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from assistant.documents.formats import SUFFIXES
from assistant.documents.uploads import accept_upload
from assistant.documents.versions import retire_documents
from assistant.kinds.projects import documents_settings
from assistant.models import Document
from assistant.search.library import listed_documents
from sprout_core.errors import InputError
from sprout_core.limits import check_limit
from sprout_core.text.wording import counted
from sprout_site.admin.pagination import numbered_page
from sprout_site.admin.visits import ProjectVisit


def page(visit: ProjectVisit) -> HttpResponse:
    documents_settings(visit.project)
    documents = listed_documents(visit.project)
    return visit.render(
        "documents",
        "Documents",
        page=numbered_page(visit, documents.order_by("-id")),
        pending=documents.filter(status=Document.Status.PENDING).count(),
        suffixes=sorted(SUFFIXES),
    )


def upload(visit: ProjectVisit) -> HttpResponse:
    """A file that is refused stops no other."""
    files = visit.request.FILES.getlist("files")
    if not files:
        raise InputError("Choose one or more files to upload.")
    accepted = 0
    for file in files:
        try:
            check_limit("max_document_bytes", file.size or 0, f"The size of {file.name!r}")
            accept_upload(visit.project, file.name or "", file.read())
            accepted += 1
        except InputError as error:
            visit.say(str(error), messages.ERROR)
    if accepted:
        visit.say(f"{counted(accepted, 'file')} received.")
    return visit.redirect("documents")


def remove(visit: ProjectVisit, pk: int) -> HttpResponse:
    document = get_object_or_404(visit.project.documents.only("name", "project"), pk=pk)
    retire_documents(visit.project, [document.name])
    visit.say(f"New answers will not cite {document.name}. Earlier ones keep what they cited.")
    return visit.redirect("documents")
