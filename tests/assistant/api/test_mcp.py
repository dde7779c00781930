import asyncio
import json

import pytest
from mcp import Client, MCPError, StdioServerParameters

from assistant.api.mcp import ProjectTool, server_for
from assistant.models import Query
from sprout_core.errors import InputError
from tests.installation import SPROUT
from tests.recipes import recipes
from tests.support import make_project

in_threads = pytest.mark.django_db(transaction=True)


def session(server, *calls):
    """The one tool on offer, and the result of each call to it."""

    async def talk():
        async with Client(server() if callable(server) else server) as client:
            [tool] = (await client.list_tools()).tools
            with pytest.raises(MCPError, match=f"only tool is {tool.name}"):
                await client.call_tool("other", {})
            return tool, *[await client.call_tool(tool.name, call) for call in calls]

    return asyncio.run(talk())


def local(project, **fixed):
    return lambda: server_for(ProjectTool(project, fixed))


@in_threads
def test_check_records_a_decision_and_follows_settings_changed_since_the_start(external):
    item = {"question": "Capital of Peru?", "answer": "Lima", "confidence": 0.99}
    tool, sure, unsure = session(local(external, subject="ann"), item, item | {"confidence": 0.01})
    assert (tool.name, tool.input_schema["required"]) == ("check", ["answer"])
    assert json.loads(sure.content[0].text) == sure.structured_content
    sure, unsure = sure.structured_content, unsure.structured_content
    assert (sure["action"], sure["answer"]) == ("answer", "Lima")
    assert sure["confidence"] == pytest.approx(0.99)
    assert (unsure["action"], unsure["answer"]) == ("abstain", None)
    assert Query.objects.get(pk=sure["id"]).subject == "ann"

    make_project("bot", paused=True)
    assert session(local(external), item)[1].structured_content["action"] != "answer"


@in_threads
def test_a_bad_call_is_explained_to_the_agent_and_stores_nothing(documents):
    calls = [{}, {"question": "x" * 2001}, {"question": "Pay?", "groups": ["hr"]}]
    tool, *results = session(local(documents), *calls)
    assert (tool.name, [result.is_error for result in results]) == ("ask", [True] * 3)
    causes = ["question: Field required", "SPROUT_MAX_QUESTION_CHARS", "groups: not one of"]
    for result, cause in zip(results, causes, strict=True):
        assert cause in result.content[0].text
    assert not Query.objects.exists()


@in_threads
@pytest.mark.models
def test_the_operators_groups_open_a_restricted_document(documents, run, write):
    run("ingest", documents, write("bonus.md", "The bonus is $9,400 a year."), "--groups", "board")
    for fixed, seen in (({"groups": "legal, board"}, True), ({}, False)):
        _, result = session(local(documents, **fixed), {"question": "How much is the bonus?"})
        said = result.content[0].text
        assert (result.is_error, "$9,400" in said, "bonus.md" in said) == (False, seen, seen)


@in_threads
def test_a_classifiers_check_takes_probabilities():
    project = make_project("digits", kind="classifier")
    _, result = session(local(project), {"probabilities": {"1": 0.02, "7": 0.98}})
    assert result.structured_content["answer"] == "7"


def test_a_flag_that_does_not_suit_the_project_stops_the_command(external):
    with pytest.raises(InputError, match="groups"):
        ProjectTool(external, {"groups": "hr"})


@pytest.mark.system
def test_the_manuals_entry_answers_a_real_client_from_the_documents(installation, write):
    leave = write("leave.md", "Staff get 27 days of paid leave in each year.")
    installation.json("ingest", "handbook", leave)
    [block] = recipes("integrations.md", "MCP", "json")
    entry = json.loads(block)["mcpServers"]["handbook"]
    env = installation.env | {"PATH": f"{SPROUT.parent}:{installation.env['PATH']}"}
    asked = {"role": "user", "content": "Is there paid leave for staff?"}
    _, known, followed, unknown = session(
        StdioServerParameters(**entry, env=env),
        {"question": "How many days of paid leave do staff get?"},
        {"question": "And how much?", "history": [asked]},
        {"question": "What is the pension rate?"},
    )
    answer = known.structured_content
    assert (answer["highlight"], answer["confidence"] > 0.5) == ("27 days", True)
    assert "27 days" in followed.structured_content["answer"]
    assert answer["citations"][0]["document"] == "leave.md"
    assert unknown.structured_content["action"] == "abstain"
    assert unknown.structured_content["related"][0]["document"] == "leave.md"
    assert "27 days" not in unknown.content[0].text
    assert installation.json("ledger", "handbook", "verify")["ok"]
