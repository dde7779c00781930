"""Copying a whole database to a file and back, on SQLite and on PostgreSQL."""

import os
import shutil
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.db import connection, transaction

from sprout_core.errors import InputError, UnavailableError
from sprout_site.ops.storage import database_file

# Where libpq finds the parts of DATABASE_URL. A command line would show the password to all.
_VARIABLES = {"dbname": "PGDATABASE", "connect_timeout": "PGCONNECT_TIMEOUT"} | {
    name: f"PG{name.upper().replace('_', '')}"
    for name in (
        *("host", "hostaddr", "port", "user", "password", "passfile", "service", "options"),
        *("sslmode", "sslcert", "sslkey", "sslrootcert", "sslcrl", "channel_binding"),
    )
}


@contextmanager
def copied_to(file: Path) -> Iterator[None]:
    """Copy the database as it is at one moment. Inside, every query reads that same state."""
    if connection.vendor == "sqlite":
        # SQLite's backup API starts over at each write, and so may never end.
        connection.cursor().execute("VACUUM INTO %s", [str(file)])
        with _reading(file):
            yield
        return
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        cursor.execute("SELECT pg_export_snapshot()")
        _run("pg_dump", "--format=custom", f"--snapshot={cursor.fetchone()[0]}", f"--file={file}")
        yield


def require_empty() -> None:
    tables = connection.introspection.table_names()
    if connection.vendor != "sqlite":
        if "django_migrations" in tables:
            raise InputError(
                "The database in DATABASE_URL has Sprout's tables. Give a new one, and restore "
                "before any other command has used it."
            )
        return
    for table in {"calibration_project", "auth_user"}.intersection(tables):
        if connection.cursor().execute(f"SELECT 1 FROM {table} LIMIT 1").fetchone():
            raise InputError(
                f"{database_file()} has projects or users. Set SPROUT_HOME to a new folder."
            )


def load_from(file: Path) -> None:
    """In one transaction, so that a failure leaves the database empty."""
    connection.close()
    if connection.vendor != "sqlite":
        foreign = ("--no-owner", "--no-privileges", "--no-comments")  # They need the old roles.
        _run("pg_restore", *foreign, "--single-transaction", "--dbname=", str(file))
        return
    try:
        with (
            closing(sqlite3.connect(file)) as old,
            closing(sqlite3.connect(database_file())) as new,
        ):
            old.backup(new)
    except sqlite3.Error as error:
        raise UnavailableError(f"Nothing was restored: {error}.") from None


@contextmanager
def _reading(file: Path) -> Iterator[None]:
    live = connection.settings_dict["NAME"]
    connection.close()
    connection.settings_dict["NAME"] = file
    try:
        yield
    finally:
        connection.close()
        connection.settings_dict["NAME"] = live


def _run(program: str, *arguments: str) -> None:
    if not shutil.which(program):
        raise UnavailableError(
            f"{program} is missing. Install PostgreSQL's client programs, as new as the server."
        )
    given = connection.get_connection_params()
    env = {variable: str(given[name]) for name, variable in _VARIABLES.items() if given.get(name)}
    command = [program, "--no-password", *arguments]
    done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True)
    if done.returncode:
        raise UnavailableError(f"{program} failed: {done.stderr.strip()}")
