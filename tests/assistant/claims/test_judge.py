import json

import pytest

from assistant.claims.checking import check_answer
from assistant.claims.settings import ClaimSettings
from calibration.models import Verdict
from tests.endpoint import chat
from tests.support import gate, make_project

SOURCES = ["The museum is in Cork.", "Entry costs  **$45**.\nDogs are welcome."]
ITEM = {"answer": "Entry costs $45.", "sources": SOURCES}


@pytest.fixture
def judged(server, models):
    return {"judge_url": server.settings["generator_url"], "judge_model": "large"}


def says(verdict, quote="Entry costs $45.", model="large-1"):
    entries = [{"claim": 1, "quote": quote, "verdict": verdict}]
    return chat(f"```json\n{json.dumps({'verdicts': entries})}\n```", model=model)


@pytest.mark.parametrize(
    ("reply", "verdict", "quote", "signal"),
    [
        (says("Supported"), "supported", "Entry costs  **$45", 1),
        (says("supported", "Entry costs $4"), "unverified", None, 0.5),
        (says("supported", "Entry is $45."), "unverified", None, 0.5),
        (says("supported", "is"), "unverified", None, 0.5),
        (says("supported", None), "unverified", None, 0.5),
        (says("contradicted", "dogs are welcome"), "contradicted", "Dogs are welcome", 0),
        (says("not found", ""), "not_found", None, 0),
    ],
)
def test_a_verdict_counts_only_with_a_real_quotation(server, judged, reply, verdict, quote, signal):
    server.replies = [reply]
    check = check_answer("", ITEM["answer"], SOURCES, ClaimSettings(**judged))
    (claim,) = check.claims
    assert (claim.judge.verdict, claim.judge.quote) == (verdict, quote)
    assert (check.evidence["judge_support"], check.status) == (signal, "supported")


@pytest.mark.parametrize(
    "reply", [(500, ""), chat("Looks fine to me."), chat('{"verdicts": []}'), says("maybe")]
)
def test_when_the_judge_fails_the_local_check_stands(db, server, judged, reply):
    server.replies = [reply]
    [alone] = gate(make_project("alone", kind="external"), ITEM)
    [decision] = gate(make_project("bot", kind="external", **judged), ITEM)
    assert (decision.evidence, decision.action) == (alone.evidence, "answer")
    assert "The LLM judge failed" in str(decision.confession.report)


def test_the_judge_is_a_signal_and_no_label(db, server, judged):
    server.replies = [says("not_found")]
    [decision] = gate(make_project("bot", kind="external", **judged), ITEM)
    assert (decision.action, decision.evidence["judge_support"]) == ("abstain", 0)
    assert "is not_found" in str(decision.confession.report)
    assert not Verdict.objects.exists()


def test_the_fit_is_stale_while_the_endpoint_replies_as_another_model(db, server, judged):
    project = make_project("bot", kind="external", **judged)
    server.replies = [says("supported", model=model) for model in ("a", "a", "b", "b", "a")]
    stale = [gate(project, ITEM)[0].guarantee_status == "stale" for _ in range(5)]
    assert stale == [False, False, True, True, False]
