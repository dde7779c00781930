"""An installation comes back whole from a backup, and from a move to PostgreSQL."""

import json
import re
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from scripts.services import search_path
from tests.installation import SPROUT, Installation
from tests.system.cluster import client, new_project

pytestmark = [pytest.mark.system, pytest.mark.models]

MANUAL = (Path(__file__).parents[2] / "docs/operations.md").read_text()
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


def follow_the_manual(installation, comment):
    [commands] = re.findall(rf"^# {comment}\n((?:[^#`\n].*\n)+)", MANUAL, re.M)
    env = installation.env | {"PATH": f"{SPROUT.parent}:{search_path()}"}
    subprocess.run(["sh", "-ec", commands], env=env, cwd=installation.home.parent, check=True)


@pytest.fixture
def other(tmp_path):
    made = Installation(tmp_path / "other")
    yield made
    made.stop()


def test_sqlite_is_backed_up_while_it_runs_and_restored(installation, other, write):
    kept = fill(installation, write)
    installation.serve("--only", "web")
    follow_the_manual(installation, "Back up SQLite")
    follow_the_manual(other, "Restore SQLite")
    assert_whole(other, contents(installation), *kept)


def test_postgresql_is_backed_up_and_restored(cluster, new_database, write):
    kept, before = fill(cluster, write), contents(cluster)
    follow_the_manual(cluster, "Back up PostgreSQL")
    cluster.env["DATABASE_URL"] = new_database()
    follow_the_manual(cluster, "Restore PostgreSQL")
    assert_whole(cluster, before, *kept)
    with pytest.raises(Exception, match="append-only"):
        cluster.sql("DELETE FROM calibration_entry")


def test_a_move_to_postgresql_is_whole_or_nothing(installation, cluster, write, tmp_path):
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
