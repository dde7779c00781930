"""An installation comes back whole from a backup, and from a move to PostgreSQL."""

import json
import sqlite3
import zipfile
from contextlib import closing

import pytest

from scripts.services import search_path
from tests.installation import Installation
from tests.release.make_installation import ARCHIVE
from tests.system.cluster import Load, client, new_project

pytestmark = [pytest.mark.system, pytest.mark.models]

QUESTION = "What is the entry fee?"


def fill(installation, write):
    """Documents, a certificate and an erasure. Returns a key, and a checkpoint's file."""
    installation.json("ingest", "docs", write("fees.txt", "The entry fee is 5 €. We open at 9."))
    installation.json("ask", "docs", QUESTION)
    key = new_project(installation, "bot")
    rows = [
        {"answer": "é", "confidence": n / 500, "correct": n > 50, "subject": f"user{n % 2}"}
        for n in range(500)
    ]
    installation.json("import_log", "bot", write("log.jsonl", rows), "--learn")
    installation.json("nightly")
    installation.json("erase", "bot", "--subject", "user1")
    return key, write("checkpoint.json", installation.run("ledger", "bot", "checkpoint").stdout)


def contents(installation):
    exports = [installation.run("export", name).stdout for name in ("docs", "bot")]
    return [json.loads(line) for line in "".join(exports).splitlines()]


def assert_whole(copy, before, key, checkpoint):
    assert len(before) == 501
    assert contents(copy) == before
    verified = copy.json("ledger", "bot", "verify", "--checkpoint", checkpoint)
    assert (verified["ok"], verified["erased"] >= 250, verified["policies"] > 0) == (True,) * 3
    assert copy.json("ask", "docs", QUESTION)["evidence"] == pytest.approx(before[0]["evidence"])
    api = client(copy.serve("--only", "web")["address"], "bot", key)
    made = api.post("gate", json={"answer": "42", "confidence": 0.9}).json()
    assert made["policy"]["guarantee"]["status"] == "certified"
    assert api.post(f"decisions/{made['id']}/verdicts", json={"verdict": "correct"}).is_success
    assert copy.json("ledger", "bot", "verify")["records"] == verified["records"] + 2


@pytest.fixture
def other(tmp_path):
    made = Installation(tmp_path / "other")
    yield made
    made.stop()


def test_sqlite_is_backed_up_under_load_and_restored(installation, other, write, tmp_path):
    kept, before = fill(installation, write), contents(installation)
    file, key = tmp_path / "backup.zip", new_project(installation, "busy")
    with Load([client(installation.serve("--only", "web")["address"], "busy", key)]) as load:
        load.advance()
        acknowledged = set(load.acknowledged.values())
        made = installation.json("backup", file)
    assert [ledger["ok"] for ledger in made["ledgers"]] == [True] * 3
    assert (file.stat().st_mode & 0o777, load.failures) == (0o600, [])

    assert other.json("restore", file)["ledgers"] == made["ledgers"]
    assert (other.home / "secret_key").read_text() == (installation.home / "secret_key").read_text()
    busy = other.run("export", "busy").stdout.splitlines()
    assert acknowledged <= {json.loads(line)["id"] for line in busy}
    assert_whole(other, before, *kept)


def test_backup_and_restore_overwrite_nothing_and_hide_no_fault(installation, other, tmp_path):
    file, damaged = tmp_path / "backup.zip", tmp_path / "damaged.zip"
    assert "There is no database" in other.run("backup", file).stderr
    installation.json("project", "bot", "--kind", "external")
    with closing(sqlite3.connect(installation.home / "sprout.sqlite3")) as database, database:
        database.execute("DROP TRIGGER calibration_change_no_update")
        database.execute("UPDATE calibration_change SET actor = 'somebody else'")
    made = installation.run("backup", file)
    assert (made.returncode, "was altered" in made.stdout) == (1, True)
    assert "exists already" in installation.run("backup", file).stderr
    assert "has projects or users" in installation.run("restore", file).stderr

    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    damaged.write_bytes(content)
    assert "is damaged" in other.run("restore", damaged).stderr
    restored = other.run("restore", file, SPROUT_SECRET_KEY="another")
    assert (restored.returncode, "was altered" in restored.stdout) == (1, True)
    assert "set SPROUT_SECRET_KEY" in restored.stderr


def test_an_earlier_version_is_backed_up_unmigrated_and_restored(new_installation, other, tmp_path):
    with zipfile.ZipFile(ARCHIVE) as released:
        released.extractall(tmp_path)
    assert not new_installation.json("backup", tmp_path / "backup.zip")["verified"]
    ledgers = other.json("restore", tmp_path / "backup.zip")["ledgers"]
    assert {ledger["ok"] for ledger in ledgers} == {True}
    assert sum(ledger["policies"] for ledger in ledgers) > 0


def test_postgresql_is_backed_up_and_restored(cluster, new_database, other, write, tmp_path):
    kept, before, file = fill(cluster, write), contents(cluster), tmp_path / "backup.zip"
    cluster.env["PATH"] = search_path()
    made = cluster.json("backup", file)
    assert "has Sprout's tables" in cluster.run("restore", file).stderr
    assert "It is of PostgreSQL" in other.run("restore", file).stderr
    cluster.env["DATABASE_URL"] = new_database()
    assert cluster.json("restore", file) == made
    assert_whole(cluster, before, *kept)
    with pytest.raises(Exception, match="append-only"):
        cluster.sql("DELETE FROM calibration_entry")


def test_a_move_to_postgresql_is_whole_or_nothing(
    new_installation, cluster, new_database, write, tmp_path
):
    installation, cluster.env["DATABASE_URL"] = new_installation, new_database()
    installation.env["SPROUT_HOME"] = str(tmp_path / "old")
    installation.env["SPROUT_SECRET_KEY"] = cluster.env["SPROUT_SECRET_KEY"]
    kept, before = fill(installation, write), contents(installation)
    file, altered = tmp_path / "old/sprout.sqlite3", tmp_path / "altered.sqlite3"

    with closing(sqlite3.connect(file)) as running:
        running.execute("VACUUM INTO ?", [str(altered)])
        assert "Stop Sprout first" in cluster.run("move", file).stderr
    with closing(sqlite3.connect(altered)) as database, database:
        database.execute("UPDATE assistant_query SET draft = 'other' WHERE draft = 'é'")
    refused = cluster.run("move", altered)
    assert (refused.returncode, "had its text altered" in refused.stdout) == (1, True)
    assert "not a database" in cluster.run("move", kept[1]).stderr
    assert cluster.sql("SELECT name FROM calibration_project") == []

    assert cluster.json("move", file)["moved"]
    assert "has projects or users" in cluster.run("move", file).stderr
    assert cluster.sql("SELECT count(*) FROM assistant_search") == [(1,)]
    assert_whole(cluster, before, *kept)
    assert contents(installation) == before
    assert "moved to PostgreSQL" in installation.run("apikey", "bot").stderr
