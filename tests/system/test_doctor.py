"""`sprout doctor` names each fault that is really there, and no other."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.endpoint import chat
from tests.installation import eventually

pytestmark = pytest.mark.system

SERVICES = [f"--only={name}" for name in ("database", "broker", "worker", "scheduler")]


def faults(installation, *arguments, **env):
    """What it says of each fault, by check."""
    done = installation.run("doctor", "--json", *arguments, **env)
    found = {
        result["check"]: f"{result['found']} {result['advice']}"
        for result in json.loads(done.stdout)["checks"]
        if result["status"] == "fault"
    }
    assert done.returncode == bool(found), done.stderr
    return found


def test_on_one_machine(new_installation):
    installation = new_installation
    file = installation.home / "sprout.sqlite3"
    assert "There is no database" in faults(installation)["database"]
    assert not file.exists()
    installation.json("project", "bot", "--kind", "external")
    installation.serve()
    eventually(lambda: not faults(installation))
    installation.stop()
    with closing(sqlite3.connect(file, isolation_level=None)) as outside:
        outside.execute("DELETE FROM calibration_report")
        outside.execute("UPDATE calibration_project SET created_at = '2020-01-01 00:00:00'")
        outside.execute("BEGIN IMMEDIATE")
        found = eventually(lambda: "worker" in (found := faults(installation)) and found)
    assert found.keys() == {"database", "worker", "scheduler"}
    assert "write lock" in found["database"]
    assert "sprout serve --only worker" in found["worker"]
    assert "has not run for bot" in found["scheduler"]


def test_on_servers(cluster, servers):
    cluster.json("project", "bot", "--kind", "external")
    cluster.start("--only", "worker")
    eventually(lambda: faults(cluster, *SERVICES).keys() == {"scheduler"})
    servers.stop_broker()
    servers.stop_postgres()
    try:
        found = faults(cluster, *SERVICES)
    finally:
        servers.start_postgres()
    assert found.keys() == {"database", "broker"}
    assert "CELERY_BROKER_URL" in found["broker"]
    assert servers.password not in str(found)


@pytest.mark.models
def test_models_and_endpoints_are_tried(installation, server, tmp_path):
    settings = [f"--set={name}={value}" for name, value in server.settings.items()]
    installation.json("project", "docs", *settings)
    server.replies = [chat("OK"), (401, '{"error": "Bad key secret-1"}')]
    assert faults(installation, "--only=models", "--only=llm") == {}
    installation.json("project", "docs", f"--set=reranker_model={tmp_path}/gone")
    found = faults(installation, "--only=models", "--only=llm", SPROUT_GENERATOR_KEY="secret-1")
    assert "gone, the reranker_model of docs, cannot be had" in found["models"]
    assert "SPROUT_GENERATOR_KEY holds a key that it refuses" in found["llm"]
    assert "secret-1" not in found["llm"]
