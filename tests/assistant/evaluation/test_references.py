import pytest
from django.core.management import CommandError

from assistant.models import Query, ReferenceQuestion
from calibration.models import Verdict

pytestmark = pytest.mark.models

FEE = {"question": "What is the entry fee?"}
HISTORY = [{"role": "user", "content": "Is there a museum?"}]


@pytest.fixture(autouse=True)
def _documents(run, write):
    run("ingest", "docs", write("fees.txt", "The entry fee is 5 euros."))


def test_facts_grade_a_draft_now_and_when_a_new_pipeline_is_asked_again(run, write):
    rows = [FEE | {"facts": [["five", "5"]], "history": HISTORY}, FEE | {"facts": [["50"]]}]
    [scores] = run("evaluate", "docs", write("q.jsonl", rows), "--learn")
    assert (scores["answerable"], scores["drafts_right"]) == (2, 0.5)
    assert ReferenceQuestion.objects.order_by("id").first().request["history"] == HISTORY

    run("project", "docs", "--set", "pipeline_version=2")
    run("refit", "docs")
    verdicts = sorted(Verdict.objects.values_list("value", flat=True))
    assert verdicts == ["correct", "correct", "incorrect", "incorrect"]


def test_a_files_history_is_checked_and_recorded(run, write):
    bad = FEE | {"history": [{"role": "boss", "content": "Hi"}]}
    with pytest.raises(CommandError, match=r"row 2.*history.*role"):
        run("ask", "docs", "--file", write("q.jsonl", [FEE, bad]))
    run("ask", "docs", "--file", write("q.jsonl", [FEE | {"history": HISTORY}]))
    assert Query.objects.get().history == HISTORY
