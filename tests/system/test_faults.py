"""Real processes and servers are killed at the worst moment, and the record stays whole."""

import signal

import pytest

from tests.installation import eventually
from tests.system.cluster import Load, client, new_project

pytestmark = pytest.mark.system

FEES = {"file": ("fees.txt", b"The entry fee is 5 euros.")}
HOURS = {"file": ("hours.txt", b"The museum opens at nine.")}
NIGHTS = "SELECT project_id FROM calibration_{} WHERE night IS NOT NULL ORDER BY 1"


def web(installation, project, key, **env):
    return client(installation.serve("--only", "web", **env)["address"], project, key)


def statuses(api):
    return [document["status"] for document in api.get("documents").json()["results"]]


@pytest.mark.parametrize("engine", ["installation", "cluster"], ids=["sqlite", "postgresql"])
def test_a_web_process_killed_under_load_loses_and_doubles_nothing(request, engine):
    installation = request.getfixturevalue(engine)
    key = new_project(installation, "bot")
    with Load([web(installation, "bot", key) for _ in range(3)]) as load:
        for server in installation.servers[:2]:
            load.advance()
            installation.kill(server)
        load.advance()
    assert set(load.failures) == {None}
    load.assert_stored_once_each(installation)


def test_a_web_process_killed_between_a_decision_and_its_entry_leaves_neither(cluster):
    key = new_project(cluster, "bot")
    api = web(cluster, "bot", key)
    with Load(clients := [api]) as load:
        load.advance()
        with cluster.stopping_writers_at("calibration_entry") as until_one_waits:
            until_one_waits()
            cluster.kill(cluster.server)
        clients[0] = web(cluster, "bot", key)
        load.advance()
    load.assert_stored_once_each(cluster)


def test_while_postgresql_is_down_no_answer_goes_out_and_then_all_resumes(cluster, servers):
    key = new_project(cluster, "bot")
    address = cluster.serve()["address"]
    api = client(address, "bot", key)
    eventually(lambda: cluster.sql(NIGHTS.format("report")))
    with Load([api]) as load:
        load.advance()
        servers.stop_postgres()
        try:
            refused = api.post("gate", json={"answer": "42", "confidence": 0.9})
            assert (refused.status_code, "42" in refused.text) == (503, False)
            api.cookies["sessionid"] = "a" * 32
            for page, status in {"livez": 200, "readyz": 503, "admin/": 503}.items():
                assert api.get(f"{address}/{page}").status_code == status
        finally:
            servers.start_postgres()
        load.advance()
    assert {response.status_code for response in load.failures} == {503}
    load.assert_stored_once_each(cluster)
    cluster.json("project", "later", "--kind", "external")
    eventually(lambda: len(cluster.sql(NIGHTS.format("report"))) == 2)


@pytest.mark.models
def test_ask_works_without_the_broker_and_queued_work_resumes(cluster, servers):
    key = new_project(cluster, "docs", "documents")
    api = client(cluster.serve()["address"], "docs", key)
    api.post("documents", files=FEES)
    eventually(lambda: statuses(api) == ["ready"])

    for stop in (lambda: servers.signal_broker(signal.SIGSTOP), servers.stop_broker):
        stop()
        assert "5" in api.post("ask", json={"question": "What is the entry fee?"}).json()["answer"]
    assert api.post("documents", files=HOURS).status_code == 202
    assert sorted(statuses(api)) == ["pending", "ready"]
    servers.start_broker()
    eventually(lambda: statuses(api) == ["ready", "ready"])
    assert cluster.server.poll() is None
    assert cluster.json("ledger", "docs", "verify")["ok"]


def test_serve_starts_while_the_broker_is_down(cluster, servers):
    key = new_project(cluster, "bot")
    servers.stop_broker()
    api = client(cluster.serve()["address"], "bot", key)
    assert api.post("gate", json={"answer": "42", "confidence": 0.9}).json()["answer"] == "42"
    servers.start_broker()
    eventually(lambda: api.get("reports").json()["results"])


@pytest.mark.models
def test_a_worker_killed_in_mid_ingest_leaves_nothing_and_another_finishes(cluster):
    key = new_project(cluster, "docs", "documents")
    api = client(cluster.serve("--only", "web", "--only", "scheduler")["address"], "docs", key)
    stored = "SELECT (SELECT count(*) FROM assistant_passage), count(*) FROM assistant_search"
    with cluster.stopping_writers_at("assistant_passage") as until_one_waits:
        worker = cluster.start("--only", "worker")
        api.post("documents", files=FEES)
        until_one_waits()
        cluster.kill(worker)
    assert (statuses(api), cluster.sql(stored)) == (["pending"], [(0, 0)])
    cluster.start("--only", "worker")
    eventually(lambda: statuses(api) == ["ready"])
    assert cluster.sql(stored) == [(1, 1)]


def test_a_worker_killed_in_mid_fit_leaves_nothing_and_another_finishes(cluster, write):
    rows = [{"confidence": n / 400, "correct": n > 100} for n in range(400)]
    cluster.json("project", "bot", "--kind", "external")
    cluster.json("import_log", "bot", write("log.jsonl", rows), "--learn")
    [(fits,)] = cluster.sql("SELECT count(*) FROM calibration_fit")
    cluster.start("--only", "scheduler")
    with cluster.stopping_writers_at("calibration_policy") as until_one_waits:
        worker = cluster.start("--only", "worker")
        until_one_waits()
        cluster.kill(worker)
    assert cluster.sql("SELECT count(*) FROM calibration_fit") == [(fits,)]
    cluster.start("--only", "worker")
    eventually(lambda: cluster.sql(NIGHTS.format("report")))
    assert cluster.sql("SELECT count(*) FROM calibration_fit") == [(fits + 1,)]
    assert len(cluster.sql(NIGHTS.format("policy"))) == 1
    verified = cluster.json("ledger", "bot", "verify")
    assert (verified["ok"], verified["policies"] > 0) == (True, True)


def test_two_schedulers_and_two_workers_run_each_night_once(cluster):
    cluster.json("project", "first", "--kind", "external")
    for _ in range(2):
        cluster.start("--only", "scheduler", "--only", "worker")
    for name in ("second", "third", "fourth"):
        cluster.json("project", name, "--kind", "external")
    eventually(lambda: len(cluster.sql(NIGHTS.format("report"))) >= 4)
    once_each = cluster.sql("SELECT id FROM calibration_project ORDER BY 1")
    assert cluster.sql(NIGHTS.format("report")) == cluster.sql(NIGHTS.format("policy")) == once_each
    assert cluster.sql("SELECT attempts FROM calibration_nightlyattempt") == [(1,)] * 4
    assert [server.poll() for server in cluster.servers] == [None, None]
