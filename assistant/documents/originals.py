"""Giving out a document's own file, in a way that no browser takes for a page of the site."""

from pathlib import PurePosixPath

from django.http import Http404, HttpResponse
from django.utils.http import content_disposition_header

from assistant.models import Document


def original_response(document: Document, *, show_pdf: bool = False) -> HttpResponse:
    """A download. With `show_pdf`, a PDF opens in the browser's viewer instead."""
    if (original := document.originals.first()) is None:
        raise Http404("This version's file was not kept.")
    data, name = bytes(original.data), " ".join(PurePosixPath(document.name).name.split())
    shown = show_pdf and is_pdf(document) and data.startswith(b"%PDF-")
    headers = {
        "Content-Type": "application/pdf" if shown else "application/octet-stream",
        "Content-Disposition": content_disposition_header(not shown, name),
        "Content-Security-Policy": "sandbox; default-src 'none'",
        "X-Content-Type-Options": "nosniff",
    }
    return HttpResponse(data, headers=headers)


def is_pdf(document: Document) -> bool:
    return document.name.lower().endswith(".pdf")
