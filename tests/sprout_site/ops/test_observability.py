import io
import json
import logging
import logging.config

import pytest
from django.db import OperationalError
from prometheus_client.parser import text_string_to_metric_families

from sprout_site.ops.logs import logging_settings
from tests.support import Api, gate


@pytest.fixture
def log(settings):
    stream, config = io.StringIO(), logging_settings("json")
    config["handlers"]["stderr"]["stream"] = stream
    logging.config.dictConfig(config)
    yield lambda: [json.loads(line) for line in stream.getvalue().splitlines()]
    logging.config.dictConfig(settings.LOGGING)


@pytest.fixture
def scrape(client, settings):
    settings.SPROUT_METRICS_TOKEN = "token"

    def samples():
        text = client.get("/metrics", headers={"Authorization": "Bearer token"}).text
        families = text_string_to_metric_families(text)
        return {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}

    return samples


def test_a_request_is_logged_under_its_id_without_its_text(external, log):
    response = Api(external, "auditor").get("decisions", text="Is Ann ill?")
    [line] = log()
    assert line["request_id"] == response["X-Request-ID"]
    assert (line["path"], line["status"]) == ("/api/v1/projects/bot/decisions", 200)
    assert "Ann" not in json.dumps(line)


@pytest.mark.parametrize(("given", "kept"), [("a-1", True), ('a"\tb', False), ("a" * 129, False)])
def test_a_callers_id_is_kept_only_if_it_is_plain(client, given, kept):
    returned = client.get("/livez", headers={"X-Request-ID": given})["X-Request-ID"]
    assert returned == given if kept else len(returned) == 32


def test_a_failure_is_logged_under_the_requests_id(external, log, monkeypatch):
    def fail(*arguments):
        raise OperationalError("gone")

    monkeypatch.setattr("calibration.policy.decisions.append_locked", fail)
    Api(external).post("gate", {"answer": "42", "confidence": 1}, **{"X-Request-ID": "mine"})
    lines = log()
    assert {line["request_id"] for line in lines} == {"mine"}
    assert {line["logger"] for line in lines} >= {"sprout_core.api.problems", "django.request"}
    assert "OperationalError: gone" in lines[0]["exc_info"]


def test_probes_answer_at_any_address_and_nothing_else_does(db, client, settings):
    settings.SECURE_SSL_REDIRECT, settings.SPROUT_METRICS_TOKEN = True, "token"
    headers = {"Host": "web-1:8000", "Authorization": "Bearer token"}
    routes = ["/livez", "/readyz", "/metrics", "/api/schema"]
    assert [client.get(at, headers=headers).status_code for at in routes] == [200, 200, 200, 400]


def test_metrics_need_their_own_token(external, client, settings):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    settings.SPROUT_METRICS_TOKEN = "token"
    assert client.get("/metrics").status_code == 401
    assert Api(external, "auditor").client.get("/metrics").status_code == 401


def test_metrics_count_what_was_stored(external, scrape, django_capture_on_commit_callbacks):
    flagged = ("sprout_decisions_total", "flag", "bot")
    before = scrape()
    with django_capture_on_commit_callbacks(execute=True):
        gate(external, 0.6, 0.6, 0.9)
    after = scrape()
    assert after[flagged] - before.get(flagged, 0) == 2
    assert after["sprout_ledger_records", "bot"] - before["sprout_ledger_records", "bot"] == 3
    assert (after["sprout_reviews_waiting", "bot"], after["sprout_certified", "bot"]) == (2, 0)


def test_callers_cannot_make_new_series(db, client, scrape):
    client.generic("BREW", "/teapot")
    assert scrape()["sprout_request_seconds_count", "other", "other", "404"] >= 1


def test_the_deployment_check_finds_nothing_behind_tls(new_installation):
    done = new_installation.run("check", "--deploy", "--fail-level=WARNING", SPROUT_HTTPS="true")
    assert (done.returncode, done.stdout) == (
        0,
        "System check identified no issues (0 silenced).\n",
    )
