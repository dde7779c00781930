"""Several processes that share only the servers behave as one."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.installation import eventually
from tests.system.cluster import client, new_project

pytestmark = pytest.mark.system

ITEM = {"answer": "42", "confidence": 0.9}


def test_commands_that_start_together_migrate_once(cluster, new_database):
    cluster.env["DATABASE_URL"] = new_database()
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda name: cluster.json("project", name), "abc"))
    assert cluster.sql("SELECT name FROM calibration_project ORDER BY 1") == [*zip("abc")]
    assert cluster.sql("SELECT count(*) FROM assistant_search") == [(0,)]


def test_web_processes_share_a_keys_rate_limit(cluster):
    key = new_project(cluster, "bot")
    limited = {"SPROUT_MAX_REQUESTS_PER_MINUTE": "4"}
    addresses = [cluster.serve("--only", "web", **limited)["address"] for _ in range(2)]
    apis = [client(address, "bot", key) for address in addresses]
    for api, address in zip(apis, addresses, strict=True):
        api.get(f"{address}/readyz")
    assert [apis[n % 2].get("policy").status_code for n in range(6)] == [200] * 4 + [429] * 2


def test_threads_share_a_pool_of_connections(cluster):
    key = new_project(cluster, "bot")
    api = client(cluster.serve("--only", "web", SPROUT_POOL_SIZE="2")["address"], "bot", key)
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda _: api.post("gate", json=ITEM).status_code, range(80))) == {200}
    others = "datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()"  # noqa: E501
    assert cluster.sql(f"SELECT count(*) FROM pg_stat_activity WHERE {others}") in ([(1,)], [(2,)])


def test_metrics_add_up_the_web_processes(cluster):
    key = new_project(cluster, "bot")
    address = cluster.serve("--only=web", "--processes=2", SPROUT_METRICS_TOKEN="token")["address"]

    def gate(_):
        with client(address, "bot", key) as api:  # A new connection, which either may take.
            return api.post("gate", json=ITEM)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(gate, range(60)))
    text = client(address, "bot", "token").get(f"{address}/metrics").text
    found = {family.name: family.samples for family in text_string_to_metric_families(text)}
    assert [sample.value for sample in found["sprout_decisions"]] == [60]


def test_every_log_line_is_json_and_a_workers_carries_its_requests_id(cluster, tmp_path):
    key = new_project(cluster, "docs", "documents")
    cluster.sql("ALTER TABLE assistant_document ADD CHECK (attempts = 0)")  # The task will fail.
    log = tmp_path / "log"
    with log.open("w") as file:
        address = cluster.serve("--only=web", "--only=worker", stderr=file)["address"]
    client(address, "docs", key).post(
        "documents", files={"file": ("a.txt", b"Text.")}, headers={"X-Request-ID": "upload-7"}
    )
    eventually(lambda: "IntegrityError" in log.read_text())
    cluster.stop()
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    ours = {(line["logger"], line["level"]) for line in lines if line["request_id"] == "upload-7"}
    assert ours == {("sprout.requests", "INFO"), ("celery.app.trace", "ERROR")}
