"""The OpenTelemetry SDK and real instrumentation, against a real server, worker and models."""

import gzip
import json
import subprocess
import sys

import httpx
import pytest

from tests.installation import eventually
from tests.recipes import exported, recipes
from tests.spans import chat, span
from tests.upstream import upstream_llm

pytestmark = pytest.mark.system

APP = """
import openai

with provider.get_tracer("app").start_as_current_span("request") as request:
    request.set_attribute("user.id", "ann")
    messages = [
        {"role": "system", "content": "Entry to the museum costs $4."},
        {"role": "user", "content": "What does entry cost?"},
    ]
    list(openai.OpenAI().chat.completions.create(model="small", messages=messages, stream=True))
print(f"{request.get_span_context().trace_id:032x}")
"""


@pytest.fixture
def upstream():
    with upstream_llm() as llm:
        yield llm


def test_the_manuals_recipes_give_checked_decisions(installation, upstream):
    installation.json("project", "bot", "--kind", "external")
    key = installation.json("apikey", "bot", "--role", "auditor")["key"]
    address = installation.serve(SPROUT_TRACE_WAIT_SECONDS="1")["address"]
    httpx.get(f"{address}/livez", timeout=120, trust_env=False)  # An exporter is less patient.
    exporter, content = recipes("integrations.md", "OpenTelemetry", "sh")
    exporter = exporter.replace("http://127.0.0.1:8000", address).replace("KEY", key)
    [openinference] = recipes("integrations.md", "OpenTelemetry", "python")
    genai = openinference.replace(
        "openinference.instrumentation.openai", "opentelemetry.instrumentation.genai.openai"
    )

    def run_app(setup, reply, **env):
        upstream.says(reply)
        env |= {"OPENAI_BASE_URL": upstream.url, "OPENAI_API_KEY": "none"}
        env = installation.env | exported(exporter) | {"OTEL_EXPORTER_OTLP_TIMEOUT": "25"} | env
        return subprocess.check_output(
            [sys.executable, "-c", setup + APP], env=env, text=True
        ).strip()

    right = run_app(openinference, "Entry to the museum costs $4.")
    zipped = exported(content) | {"OTEL_EXPORTER_OTLP_COMPRESSION": "gzip"}
    wrong = run_app(genai, "Entry to the museum costs $9.", **zipped)
    run_app(genai, "Nobody will see this.")

    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    with httpx.Client(base_url=address, headers=headers, trust_env=False, timeout=120) as api:
        body = {"resourceSpans": [{"scopeSpans": [{"spans": [span(1, chat())]}]}]}
        chunks = iter([gzip.compress(json.dumps(body).encode())])
        api.post(
            "/v1/traces", content=chunks, headers={"Content-Encoding": "gzip"}
        ).raise_for_status()

        def settled():
            states = api.get("/api/v1/projects/bot/telemetry").json()["states"]
            counts = {row["state"]: row["traces"] for row in states}
            return "waiting" not in counts and counts

        assert eventually(settled, 600) == {"decided": 3, "no_content": 1}
        listed = api.get("/api/v1/projects/bot/decisions").json()["results"]
        erased = api.post("/api/v1/projects/bot/erase", json={"subject": "ann"}).json()
    by_trace = {decision["external_id"]: decision for decision in listed}
    for trace, supported in ((right, True), (wrong, False)):
        decision = by_trace[trace]
        assert (decision["question"], decision["mode"]) == ("What does entry cost?", "observe")
        assert [claim["status"] == "supported" for claim in decision["claims"]] == [supported]
    assert by_trace[wrong]["action"] != "answer"
    assert (erased["decisions"], erased["traces"]) == (2, 1)
