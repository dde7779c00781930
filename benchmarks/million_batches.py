"""What a batch of export or verification costs on PostgreSQL, as a project grows to a million.

Both are linear if that stays the same. It is the quick form of `million`: the database copies
2,000 real decisions over and over, so the chain is read, and would not verify.
"""

import argparse
import os
import sys
import time
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import islice
from pathlib import Path
from unittest.mock import patch

os.environ["SPROUT_BENCH_SERVERS"] = "1"

from benchmarks.million import BATCH, build

# isort: split
from django.db import connection, transaction

from assistant.decisions.responses import queries_of
from assistant.models import Query
from assistant.search.postgres.table import fetch
from benchmarks.common import print_table
from calibration.ledger import stored
from calibration.models import Decision, Project, Review, Verdict
from calibration.models.records import Entry
from confessions.models import Confession
from sprout_site.audit import export

READ, STEP = 2000, 10_000  # A copy's numbers lie STEP beyond those of the one before.
UUID = "(to_hex(x'70000000'::int + copy) || substr({}::text, 9))"
NUMBER = f"{{}} + copy * {STEP}"
DECISION = {"decision_id": f"{UUID}::uuid"}
CHANGED = {
    Decision: {"id": f"{UUID}::uuid", "created_at": "{} + copy * interval '1 hour'"},
    Query: DECISION,
    Confession: DECISION,
    Verdict: DECISION | {"id": NUMBER},
    Review: DECISION | {"verdict_id": NUMBER},
    Entry: {
        "id": NUMBER,
        "sequence": NUMBER,
        "record_id": f"CASE kind WHEN 'decision' THEN {UUID.format('record_id')} "
        f"ELSE ({NUMBER.format('record_id::bigint')})::text END",
    },
}


def add_copies(first: int, last: int) -> None:
    with connection.cursor() as cursor:
        cursor.execute("SET session_replication_role = replica")  # No check of foreign keys.
        for model, changed in CHANGED.items():
            table, columns = model._meta.db_table, [f.column for f in model._meta.concrete_fields]
            where = "WHERE kind IN ('decision', 'verdict')" if model is Entry else ""
            cursor.execute(
                f"CREATE TEMP TABLE IF NOT EXISTS real_{table} AS SELECT * FROM {table} {where}"
            )
            values = ",".join(changed.get(name, "{}").format(f'"{name}"') for name in columns)
            names = ",".join(f'"{name}"' for name in columns)
            cursor.execute(
                f"INSERT INTO {table} ({names}) SELECT {values} "
                f"FROM generate_series({first}, {last}) AS copy, real_{table}"
            )
            cursor.execute(f"ANALYZE {table}")


def spent() -> tuple[float, int]:
    """So far: the CPU seconds of this process and its session, and this transaction's rows."""
    [[session, rows]] = fetch(
        "SELECT pg_backend_pid(), sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables"
    )
    nanoseconds = Path(f"/proc/{session}/schedstat").read_text().split()[0]
    return time.process_time() + int(nanoseconds) / 1e9, int(rows)


@transaction.atomic
def cost(items: Iterator[object]) -> tuple[float, float]:
    """Of each item: CPU milliseconds, and rows that the server read."""
    connection.cursor().execute("SET LOCAL max_parallel_workers_per_gather = 0")  # Uncounted.
    seconds, rows = spent()
    assert len(list(islice(items, READ))) == READ
    later, more = spent()
    return 1000 * (later - seconds) / READ, (more - rows) / READ


def measure(project: Project) -> Iterator[list[object]]:
    readers = {
        "`export`": (export, lambda: export.export_lines(queries_of(project), "jsonl")),
        "`ledger verify`": (stored, lambda: stored.read_links(project)),
    }
    for name, (module, read) in readers.items():
        with patch.object(module, "by_index", nullcontext):
            unguided = cost(read())
        yield [name, *cost(read()), *unguided]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--decisions", type=int, default=1_000_000)
    largest, copies, rows = parser.parse_args().decisions, 1, []
    build("bot", BATCH)
    for size in (largest // 100, largest // 10, largest):
        add_copies(copies, (wanted := max(copies, size // BATCH)) - 1)
        copies = wanted
        rows += [[f"{copies * BATCH:,}", *row] for row in measure(Project.objects.get())]
        print(rows[-2:], file=sys.stderr)
    header = ["Decisions", "Reader", "CPU ms", "Rows read", "Unguided: CPU ms", "Rows read"]
    print_table(f"For each of the first {READ:,} records", header, rows)
