"""A project's current passages, and their index, which is made anew when its documents change."""

import threading
from collections.abc import Sequence
from functools import lru_cache

from django.db.models import Exists, Max, OuterRef, QuerySet

from assistant.answers import records
from assistant.documents.formats.text import page_at
from assistant.kinds.submissions import Citation
from assistant.models import Document, Passage
from assistant.search.index import Index, MemoryIndex
from assistant.search.postgres.index import PostgresIndex
from assistant.search.postgres.table import has_table
from assistant.search.records import Passage as FetchedPassage
from calibration.models import Project
from sprout_core.errors import UnavailableError

_loading = threading.Lock()


def current_documents(project: Project) -> QuerySet[Document]:
    return project.documents.filter(status=Document.Status.READY).defer(*Document.LARGE)


def listed_documents(project: Project) -> QuerySet[Document]:
    """The versions in use or waiting, and uploads that failed and were not tried again."""
    later = project.documents.filter(name=OuterRef("name"), version__gt=OuterRef("version"))
    shown = project.documents.exclude(status=Document.Status.RETIRED).defer(*Document.LARGE)
    return shown.exclude(Exists(later), status=Document.Status.FAILED)


def revision_of(project: Project) -> int:
    return int(project.documents.aggregate(last=Max("revision"))["last"] or 0)


def index_of(project: Project, index_key: str) -> Index:
    """The index of the project's documents, which must have been made with `index_key`."""
    state = (project.created_at, revision_of(project))
    with _loading:  # Requests that arrive together share one load.
        return _load(project, state, index_key)


def fetch_passages(ids: list[int]) -> list[FetchedPassage]:
    rows = Passage.objects.filter(id__in=ids).values(
        "id", "start", "text", "heading", "sentences", "document__name"
    )
    by_id = {
        row["id"]: FetchedPassage(
            id=row["id"],
            document=row["document__name"],
            start=row["start"],
            text=row["text"],
            heading=row["heading"],
            sentences=row["sentences"],
        )
        for row in rows
    }
    return [by_id[passage_id] for passage_id in ids]


def locate(citations: Sequence[records.Citation]) -> list[Citation]:
    """Add each citation's page, and the version of its document."""
    rows = Passage.objects.filter(id__in=[citation.passage_id for citation in citations])
    found = rows.values_list("id", "document__version", "document__page_starts")
    documents = {passage_id: (version, pages) for passage_id, version, pages in found}
    return [
        Citation(
            document=citation.document,
            version=documents[citation.passage_id][0],
            page=page_at(documents[citation.passage_id][1], citation.start),
            start=citation.start,
            end=citation.end,
            quote=citation.quote,
        )
        for citation in citations
    ]


@lru_cache(maxsize=8)
def _load(project: Project, state: object, index_key: str) -> Index:
    documents = current_documents(project)
    if documents.exclude(index_key=index_key).exists():
        raise UnavailableError(
            f"The documents of {project} were indexed with other settings. "
            f"`sprout project {project}` indexes them again."
        )
    return PostgresIndex(project.pk) if has_table() else memory_index(project)


def memory_index(project: Project) -> MemoryIndex:
    rows = (
        Passage.objects.filter(document__in=current_documents(project))
        .order_by("document__name", "start", "id")  # Ties break alike on every database.
        .values_list("id", "vector", "terms")
    )
    return MemoryIndex((pk, bytes(vector), bytes(terms)) for pk, vector, terms in rows.iterator())
