import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import OperationalError, connection, transaction

from calibration.models import Project
from sprout_core import locks
from tests.installation import eventually

pytestmark = pytest.mark.skipif(connection.vendor != "sqlite", reason="It is about SQLite's lock.")


@pytest.fixture
def outside(transactional_db):
    """Another connection, which has the write lock."""
    with closing(sqlite3.connect(connection.settings_dict["NAME"], isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield other


def test_the_locks_holder_can_free_a_cursor_of_a_thread_that_waits_for_it(outside):
    cursors, waiting = [], threading.Event()

    def write():
        try:
            cursors.append(connection.cursor().execute("VALUES (1), (2)"))  # Left unread.
            waiting.set()
            with transaction.atomic():
                return Project.objects.create(name="late").name
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as pool:
        written = pool.submit(write)
        waiting.wait()
        with pytest.raises(TimeoutError):
            written.result(0.2)
        cursors.clear()  # As the garbage collector does. It must not outlast the writer.
        outside.execute("ROLLBACK")
        assert written.result() == "late"


def test_a_writer_gives_up_in_the_end(outside, monkeypatch):
    monkeypatch.setitem(connection.settings_dict["OPTIONS"], "timeout", 0.05)
    with pytest.raises(OperationalError, match="locked"):
        Project.objects.create(name="never")


def test_a_long_job_gives_way_to_a_writer_that_waits(outside, monkeypatch):
    monkeypatch.setattr(locks, "LONGEST_COURTESY", 60)

    def write():
        try:
            Project.objects.create(name="live")
        finally:
            connection.close()

    def someone_waits():
        with locks.exclusive("line", wait=False) as nobody:
            return not nobody

    with ThreadPoolExecutor(2) as pool:
        pool.submit(write)
        eventually(someone_waits)
        job = pool.submit(locks.give_way)
        with pytest.raises(TimeoutError):
            job.result(0.1)
        outside.execute("ROLLBACK")
        job.result()
        with transaction.atomic():  # The job's next one.
            assert Project.objects.get().name == "live"
