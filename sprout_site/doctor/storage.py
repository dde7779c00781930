"""Checks of the database and the disks."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from django.db import Error, OperationalError, connection, transaction
from django.db.migrations.loader import MigrationLoader

from assistant.backends.store import model_dir
from assistant.search.postgres.table import fetch, has_table
from sprout_core.errors import UnavailableError
from sprout_site.doctor.results import Result, cause_of, fault, ok, warning
from sprout_site.ops.database import is_current, require_database
from sprout_site.ops.storage import database_file, probe_folder, probe_writing

LOCK_SECONDS = 5
LOW_BYTES = 1_000_000_000
LARGE_LOG_BYTES = 100_000_000


def unreadable_database() -> Result | None:
    """Why no table can be read, if none can."""
    try:
        require_database()
        loader = MigrationLoader(connection)
        current = is_current()
    except UnavailableError as error:
        return fault(
            str(error),
            "Set SPROUT_HOME or DATABASE_URL as the server has them. For a new installation, run "
            "`sprout migrate`.",
        )
    except Error as error:
        return fault(
            f"It cannot be opened: {cause_of(error)}",
            f"Check that this user may write to {database_file()} and its folder, and that the "
            "disk has room. If it is damaged, `sprout restore` a backup into a new SPROUT_HOME."
            if connection.vendor == "sqlite"
            else "Start PostgreSQL, or correct the host, name and password in DATABASE_URL.",
        )
    if not current:
        return fault(
            "It is from an earlier version.", "Run `sprout backup`, then `sprout migrate`."
        )
    if not loader.applied_migrations.keys() <= loader.graph.nodes.keys():
        return fault("It is from a later version.", "Upgrade Sprout on this machine.")
    return None


def check_database() -> Iterator[Result]:
    try:
        probe_writing()
    except (Error, OSError, UnavailableError) as error:
        yield fault(
            f"It takes no writes: {cause_of(error)}",
            "Make room on its disk, and check that it is neither read-only nor a standby.",
        )
        return
    yield from _check_sqlite() if connection.vendor == "sqlite" else _check_postgresql()


def _check_sqlite() -> Iterator[Result]:
    file, options = database_file(), connection.settings_dict["OPTIONS"]
    usual, options["timeout"] = options["timeout"], LOCK_SECONDS
    try:
        with transaction.atomic():  # Which takes the write lock.
            pass
    except OperationalError as error:
        yield fault(
            f"Its write lock could not be had in {LOCK_SECONDS} seconds: {cause_of(error)}",
            f"End the program that has a transaction open. `fuser -v {file}` lists its users.",
        )
    else:
        yield ok(f"SQLite at {file} takes writes.")
    finally:
        options["timeout"] = usual
    log = Path(f"{file}-wal")
    if log.exists() and (size := log.stat().st_size) > LARGE_LOG_BYTES:
        yield warning(
            f"Its write-ahead log has {size / 1e6:,.0f} MB.",
            "A worker empties it, unless some program keeps a transaction open.",
        )


def _check_postgresql() -> Iterator[Result]:
    blockers = fetch(
        "SELECT pid FROM pg_stat_activity WHERE xact_start < now() - %s * interval '1 second' "
        "AND pid IN (SELECT unnest(pg_blocking_pids(pid)) FROM pg_stat_activity "
        "WHERE datname = current_database())",
        LOCK_SECONDS,
    )
    for (pid,) in blockers:
        yield fault(
            f"Session {pid} has had a transaction open for a while, and others wait for it.",
            f"See what it is in pg_stat_activity. `SELECT pg_terminate_backend({pid})` ends it.",
        )
    if not blockers:
        yield ok(f"PostgreSQL {fetch('SHOW server_version')[0][0]} takes writes.")
    if not has_table():
        yield warning(
            "It lacks pgvector 0.8, so each process searches in its own memory.",
            "Have its owner run `CREATE EXTENSION vector`, then run `sprout migrate`.",
        )


def check_disk() -> Iterator[Result]:
    places = {"TMPDIR": Path(tempfile.gettempdir()), "SPROUT_MODEL_DIR": model_dir()}
    if connection.vendor == "sqlite":
        places = {"SPROUT_HOME": database_file().parent} | places
    for variable, place in places.items():
        folder = next(path for path in (place, *place.absolute().parents) if path.exists())
        advice = f"Make room there, or point {variable} to a folder that has room."
        try:
            probe_folder(folder)
        except OSError as error:
            # Models that are built already need no writing.
            problem = warning if variable == "SPROUT_MODEL_DIR" else fault
            advice = advice.replace("room there,", "room there, let this user write there,")
            yield problem(f"Nothing can be written in {place}: {error.strerror}.", advice)
            continue
        free = shutil.disk_usage(folder).free
        found = f"{place} ({variable}) has {free / 1e9:,.2f} GB free."
        yield warning(found, advice) if free < LOW_BYTES else ok(found)
