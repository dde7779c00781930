"""A locked database, a full disk and months of use: each is refused cleanly, or stays bounded."""

import shutil
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest

from tests.installation import SPROUT, Installation, eventually
from tests.system.cluster import client, new_project

pytestmark = pytest.mark.system

ITEM = {"answer": "42", "confidence": 0.9}


def database(installation):
    path = installation.home / "sprout.sqlite3"
    return closing(sqlite3.connect(path, isolation_level=None, timeout=60))


def stored_ids(api):
    return {row["id"] for row in api.get("decisions", params={"limit": 1000}).json()["results"]}


def test_calls_that_met_an_outside_lock_are_refused_or_stored_once_it_goes(installation):
    key = new_project(installation, "bot")
    api = client(installation.serve("--only", "web")["address"], "bot", key)
    assert api.get("decisions").is_success
    with database(installation) as outside, ThreadPoolExecutor(100) as callers:
        outside.execute("BEGIN IMMEDIATE")
        calls = [callers.submit(api.post, "gate", json=ITEM) for _ in range(100)]
        time.sleep(32)  # Past the longest wait for the lock, so that some calls fail on it.
        outside.execute("ROLLBACK")
    replies = [call.result() for call in calls]
    assert {reply.status_code for reply in replies} <= {200, 503}
    assert any("database is unavailable" in reply.text for reply in replies)
    replies.append(api.post("gate", json=ITEM).raise_for_status())
    assert stored_ids(api) == {reply.json()["id"] for reply in replies if reply.is_success}
    assert installation.json("ledger", "bot", "verify")["ok"]


@pytest.fixture
def small_disk(tmp_path):
    """An installation on a disk of 16 MB, which only it can see, and that disk from outside."""
    disk = tmp_path / "disk"
    disk.mkdir()
    if not shutil.which("unshare"):
        pytest.skip("It needs Linux's namespaces.")
    script = 'mount -t tmpfs -o size=16m tmpfs "$0" && echo mounted && read _'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, disk]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("This user may not make namespaces.")
        made = Installation(disk / "home")
        enter = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        made.command = [*enter, SPROUT]
        outside = Path(f"/proc/{holder.pid}/root{disk}")
        assert shutil.disk_usage(outside).total == 16 << 20
        yield made, outside
        made.stop()


def fill(disk):
    with suppress(OSError), (disk / "filler").open("ab", buffering=0) as filler:
        for _ in range(5000):
            filler.write(bytes(4096))


@pytest.mark.models
def test_a_full_disk_gives_503s_and_all_resumes_when_there_is_room(small_disk):
    installation, disk = small_disk
    keys = {"bot": new_project(installation, "bot")}
    keys["docs"] = new_project(installation, "docs", "documents")
    address = installation.serve()["address"]
    bot, docs = (client(address, name, key) for name, key in keys.items())
    eventually(lambda: bot.get("reports").json()["results"])
    replies = [bot.post("gate", json=ITEM)]

    def refused():
        fill(disk)  # Again each time, as emptying the write-ahead log gives some room back.
        replies.append(bot.post("gate", json=ITEM))
        return not replies[-1].is_success

    eventually(refused)
    large = {"file": ("fees.txt", b"The entry fee is 5 euros." + b" " * 2_000_000)}
    assert docs.post("documents", files=large).status_code == 503
    assert [bot.get(f"{address}/{to}").status_code for to in ("livez", "readyz")] == [200, 503]
    assert "fault    disk" in installation.run("doctor", "--only=disk").stdout
    until = time.monotonic() + 4  # Several sweeps meet the full disk.
    eventually(lambda: refused() and time.monotonic() > until)
    assert {reply.status_code for reply in replies} == {200, 503}

    (disk / "filler").unlink()
    assert bot.get(f"{address}/readyz").status_code == 200
    replies.append(bot.post("gate", json=ITEM).raise_for_status())
    docs.post("documents", files={"file": ("fees.txt", b"The entry fee is 5 euros.")})
    eventually(
        lambda: [it["status"] for it in docs.get("documents").json()["results"]] == ["ready"]
    )
    assert stored_ids(bot) == {reply.json()["id"] for reply in replies if reply.is_success}
    assert installation.server.poll() is None
    assert installation.json("ledger", "bot", "verify")["ok"]


def test_a_database_that_takes_no_writes_is_not_ready(cluster):
    key = new_project(cluster, "bot")
    address = cluster.serve("--only", "web")["address"]
    api = client(address, "bot", key)

    def statuses_with(read_only):
        with cluster.connect() as connection:
            connection.execute("SET transaction_read_only = off")
            connection.execute(
                f"ALTER DATABASE {connection.info.dbname} "
                f"SET default_transaction_read_only = {read_only}"
            )
            connection.commit()
            connection.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
                "WHERE datname = current_database() AND pid != pg_backend_pid()"
            )
        eventually(lambda: api.get("decisions").is_success)
        return api.post("gate", json=ITEM).status_code, api.get(f"{address}/readyz").status_code

    assert statuses_with("on") == (503, 503)
    assert statuses_with("off") == (200, 200)


def test_a_worker_outlives_damaged_messages_and_bounds_receipts_and_the_log(installation):
    key = new_project(installation, "bot")
    queue = installation.home / "broker/queue"
    queue.mkdir(parents=True, exist_ok=True)
    (queue / "1_empty.celery.msg").touch()
    (queue / "2_cut.celery.msg").write_text('{"body": "W1')
    api = client(installation.serve()["address"], "bot", key)

    def gate(token):
        return api.post("gate", json=ITEM, headers={"Idempotency-Key": token}).json()["id"]

    old, recent = gate("old"), gate("recent")
    log = installation.home / "sprout.sqlite3-wal"
    with database(installation) as outside:
        outside.execute("CREATE TABLE large AS SELECT zeroblob(40000000)")
        for id, days in ((1, 31), (2, 29)):
            outside.execute(
                "UPDATE calibration_receipt SET created_at = datetime('now', ?) WHERE id = ?",
                [f"-{days} days", id],
            )
        receipts = "SELECT id FROM calibration_receipt"
        eventually(lambda: outside.execute(receipts).fetchall() == [(2,)])
        eventually(lambda: log.stat().st_size < 1_000_000)
    assert (gate("old") == old, gate("recent") == recent) == (False, True)
    assert installation.server.poll() is None
