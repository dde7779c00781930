"""The search table: a row for each distinct passage in use. It derives wholly from the passages."""

import logging
from typing import Any

import numpy as np
from django.db import DatabaseError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from assistant.backends import Floats
from assistant.models import Document, Passage
from assistant.search.ranking import VECTOR
from calibration.models import Project
from sprout_core.batches import batched
from sprout_core.text.terms import TERM_ID

logger = logging.getLogger(__name__)

# An HNSW index serves one length of vector. Other lengths are searched exactly.
INDEXED_DIMENSIONS = (384, 512, 768, 1024)
_OLDEST_PGVECTOR = [0, 8]  # The first that can search on until a filter is satisfied.
_LOCKS = int.from_bytes(b"docs")

_TABLE = """CREATE TABLE assistant_search (
    project_id bigint NOT NULL,
    digest bigint NOT NULL,
    terms bytea NOT NULL,
    words tsvector NOT NULL,
    embedding halfvec NOT NULL,
    PRIMARY KEY (project_id, digest)
) WITH (toast_tuple_target = 8160)"""
_INDEXES = [
    # A graph that fits in memory is built far faster. Parallel workers would need it shared.
    "SET LOCAL maintenance_work_mem = '512MB'",
    "SET LOCAL max_parallel_maintenance_workers = 0",
    # With fastupdate, every search would read a list of recent rows from end to end.
    "CREATE INDEX assistant_search_words ON assistant_search USING gin (words) "
    "WITH (fastupdate = off)",
    *(
        f"CREATE INDEX assistant_search_{size} ON assistant_search "
        f"USING hnsw ((embedding::halfvec({size})) halfvec_ip_ops) "
        f"WHERE vector_dims(embedding) = {size}"
        for size in INDEXED_DIMENSIONS
    ),
]


def has_table() -> bool:
    if connection.vendor != "postgresql":
        return False
    return bool(fetch("SELECT to_regclass('assistant_search') IS NOT NULL")[0][0])


def create_table(**_: Any) -> None:
    """Run after each `migrate`, not as a migration: pgvector may be installed years later."""
    if connection.vendor != "postgresql" or has_table():
        return
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):  # Migrated only part way.
        return
    if not _has_pgvector():
        logger.warning(
            "This database lacks pgvector 0.8, so each process will search in its own memory. "
            "Have its owner run CREATE EXTENSION vector, then run `sprout migrate`."
        )
        return
    with transaction.atomic(), connection.cursor() as cursor:
        # Waits for ingests that found no table, and holds up those that are yet to look.
        fetch("SELECT pg_advisory_xact_lock(%s, 0)", _LOCKS)
        cursor.execute(_TABLE)
        _fill_table()
        for statement in [*_INDEXES, "ANALYZE assistant_search"]:
            cursor.execute(statement)


def rebuild_table() -> None:
    connection.cursor().execute("DROP TABLE IF EXISTS assistant_search")
    create_table()


def _fill_table() -> None:
    for project in Project.objects.only("id"):
        passages = Passage.objects.filter(
            document__project=project, document__status=Document.Status.READY
        )
        for batch in batched(passages.only("digest", "vector", "terms").iterator()):
            add_passages(project, batch)


def lock_documents(project: Project) -> None:
    """Make others who change the project's documents wait. Unlike its lock, this stops no `ask`."""
    if connection.vendor == "postgresql":
        fetch("SELECT pg_advisory_xact_lock_shared(%s, 0)", _LOCKS)
        fetch("SELECT pg_advisory_xact_lock(%s, %s::integer)", _LOCKS, project.pk)


def add_passages(project: Project, passages: list[Passage]) -> None:
    if not has_table():
        return
    connection.cursor().execute(
        "INSERT INTO assistant_search SELECT %s, * "
        "FROM unnest(%s::bigint[], %s::bytea[], %s::tsvector[], %s::halfvec[]) "
        "ON CONFLICT DO NOTHING",
        [
            project.pk,
            [passage.digest for passage in passages],
            [bytes(passage.terms) for passage in passages],
            [_tsvector(project.pk, bytes(passage.terms)) for passage in passages],
            [vector_text(np.frombuffer(passage.vector, VECTOR)) for passage in passages],
        ],
    )


def drop_passages(project: Project, document_ids: list[int]) -> None:
    """Take out these documents' passages, but for those that a document in use also has."""
    if document_ids and has_table():
        connection.cursor().execute(
            """DELETE FROM assistant_search s WHERE project_id = %s
            AND digest IN (SELECT digest FROM assistant_passage WHERE document_id = ANY(%s))
            AND NOT EXISTS (
                SELECT FROM assistant_passage p JOIN assistant_document d ON d.id = p.document_id
                WHERE p.digest = s.digest AND d.project_id = s.project_id AND d.status = 'ready'
            )""",
            [project.pk, document_ids],
        )


def lexeme(project_id: int, term_id: int) -> str:
    """Of Sprout's own terms, so that both databases match the same words, and of one project."""
    return f"{project_id:x}x{term_id:x}"


def vector_text(vector: Floats) -> str:
    return "[" + ",".join(f"{value:.5g}" for value in vector.tolist()) + "]"


def fetch(sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return list(cursor.fetchall())


def _tsvector(project_id: int, terms: bytes) -> str:
    return " ".join(lexeme(project_id, id) for id in set(np.frombuffer(terms, TERM_ID).tolist()))


def _has_pgvector() -> bool:
    try:
        with transaction.atomic():
            connection.cursor().execute("CREATE EXTENSION IF NOT EXISTS vector")
    except DatabaseError:  # It is not installed, or this role may not turn it on.
        return False
    [[version]] = fetch("SELECT extversion FROM pg_extension WHERE extname = 'vector'")
    return [int(part) for part in version.split(".")[:2]] >= _OLDEST_PGVECTOR
