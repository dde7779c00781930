"""A report card from an uploaded file. Nothing is stored."""

import tempfile
from pathlib import Path

from django.http import HttpResponse

from sprout_core.errors import InputError
from sprout_core.limits import check_limit
from sprout_site.admin.visits import ProjectVisit
from sprout_site.jobs.data_files import on_disk


def upload(visit: ProjectVisit) -> HttpResponse:
    from assistant.cards import make_card

    file = visit.request.FILES.get("file")
    if file is None:
        raise InputError("Choose a file of predictions, or of labelled text.")
    # The card is made while the browser waits, so larger files are for `sprout card`.
    check_limit("max_request_bytes", file.size or 0, "The file's size")
    with on_disk(file.name or "upload", file.read()) as path, tempfile.TemporaryDirectory() as out:
        make_card(path, Path(out, "card"))
        page = Path(out, "card", "report.html").read_text(encoding="utf-8")
    return HttpResponse(page.replace(str(path), path.name))
