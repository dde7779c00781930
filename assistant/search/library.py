"""A project's current documents, and the passages and places that a search names."""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache

from django.db.models import Exists, Max, OuterRef, QuerySet

from assistant.answers import records
from assistant.documents.formats.text import Scanned, page_at, recognition_of
from assistant.kinds.submissions import Citation
from assistant.models import Document, Passage
from assistant.search.outline import Outline
from assistant.search.records import Passage as FetchedPassage
from calibration.models import Project


def current_documents(project: Project) -> QuerySet[Document]:
    return project.documents.filter(status=Document.Status.READY).defer(*Document.LARGE)


def listed_documents(project: Project) -> QuerySet[Document]:
    """The versions in use or waiting, and uploads that failed and were not tried again."""
    later = project.documents.filter(name=OuterRef("name"), version__gt=OuterRef("version"))
    shown = project.documents.exclude(status=Document.Status.RETIRED).defer(*Document.LARGE)
    return shown.exclude(Exists(later), status=Document.Status.FAILED)


def revision_of(project: Project) -> int:
    return int(project.documents.aggregate(last=Max("revision"))["last"] or 0)


def fetch_passages(ids: list[int]) -> list[FetchedPassage]:
    rows = Passage.objects.filter(id__in=ids).values(
        "id", "start", "text", "heading", "sentences", "document_id", "document__name"
    )
    by_id = {row["id"]: FetchedPassage(document=row["document__name"], **row) for row in rows}
    return [by_id[passage_id] for passage_id in ids]


def locate(citations: Sequence[records.Citation]) -> list[Citation]:
    """Add each citation's page and headings, its document's version, and any OCR score."""
    rows = Passage.objects.filter(id__in=[citation.passage_id for citation in citations])
    columns = ("id", "project__created_at", "version", "page_starts", "page_names", "scanned")
    found = rows.values_list("id", *(f"document__{column}" for column in columns))
    documents = {row[0]: row[1:] for row in found}
    located = []
    for cited in citations:
        document_id, born, version, pages, names, scanned = documents[cited.passage_id]
        page = page_at(pages, cited.start)
        located.append(
            Citation(
                **cited.model_dump(exclude={"passage_id"}),
                version=version,
                page=page,
                page_name=names[page - 1] if page and names else "",
                ocr=recognition_of([Scanned(**s) for s in scanned], cited.start, cited.end),
                headings=outline_of(born, document_id).titles_over(cited.end),
            )
        )
    return located


@lru_cache(maxsize=64)
def outline_of(born: datetime, document_id: int) -> Outline:
    """A version never changes. Its project's birth tells it from another database's."""
    return Outline(Document.objects.defer("upload").get(pk=document_id).content)
