"""Locks that outlast a transaction, among all processes that share a database."""

import fcntl
import hashlib
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from django.db import Error, connection

LONGEST_COURTESY = 1.0


@contextmanager
def exclusive(name: str, *, wait: bool = True) -> Iterator[bool]:
    """Hold the lock `name`, which a process's death frees. Without `wait`, say if it was had."""
    with (_file_lock if connection.vendor == "sqlite" else _advisory_lock)(name, wait) as held:
        yield held


@contextmanager
def in_line(database: object) -> Iterator[None]:
    """Show `give_way` that this thread waits for the write lock of an SQLite file."""
    with ExitStack() as stack:
        with suppress(OSError):  # Such as a full disk. The write may succeed even so.
            file = stack.enter_context(Path(f"{database}.line.lock").open("a"))
            fcntl.flock(file, fcntl.LOCK_SH)
        yield


def give_way() -> None:
    """Between the transactions of a long job, let the writers that wait go first.

    PostgreSQL keeps them in a queue. SQLite gives its lock to whoever happens to ask next.
    """
    deadline = time.monotonic() + LONGEST_COURTESY
    while connection.vendor == "sqlite" and not connection.in_atomic_block:
        with _file_lock("line", wait=False) as nobody_waits:
            if nobody_waits or time.monotonic() > deadline:
                return
        time.sleep(0.005)


@contextmanager
def _file_lock(name: str, wait: bool) -> Iterator[bool]:
    with Path(f"{connection.settings_dict['NAME']}.{name}.lock").open("a") as file:
        held = False
        with suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            held = True
        yield held


@contextmanager
def _advisory_lock(name: str, wait: bool) -> Iterator[bool]:
    key = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT pg_{'' if wait else 'try_'}advisory_lock(%s)", [key])
        held = wait or cursor.fetchone()[0]
    try:
        yield held
    finally:
        try:
            if held:
                connection.cursor().execute("SELECT pg_advisory_unlock(%s)", [key])
        except Error:
            connection.close()  # Which frees the lock, whatever state the session is in.
