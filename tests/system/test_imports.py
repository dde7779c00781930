"""A long import beside live calls, and its death halfway."""

import subprocess

import pytest

from tests.installation import SPROUT, eventually
from tests.system.cluster import client, new_project

pytestmark = pytest.mark.system

ROWS, ITEM = 6000, {"answer": "42", "confidence": 0.9}


@pytest.mark.parametrize("engine", ["installation", "cluster"], ids=["sqlite", "postgresql"])
def test_live_calls_go_on_and_a_worker_finishes_what_a_killed_import_left(request, engine, write):
    installation = request.getfixturevalue(engine)
    keys = {name: new_project(installation, name) for name in ("bot", "other")}
    address = installation.serve("--only", "web")["address"]
    bot, other = (client(address, *project) for project in keys.items())
    other.post("gate", json=ITEM).raise_for_status()

    def imported(**filters):
        page = bot.get("decisions", params={"origin": "import", "limit": 1, **filters})
        return page.raise_for_status().json()["results"]

    rows = [{"id": n, "confidence": 0.9, "correct": n < ROWS - 1} for n in range(ROWS)]
    command = [SPROUT, "import_log", "bot", write("log.jsonl", rows), "--learn"]
    with subprocess.Popen(command, env=installation.env) as importing:
        eventually(imported)
        for api in (bot, other):
            api.post("gate", json=ITEM).raise_for_status()
        importing.kill()
    assert not imported(verdict="incorrect"), "The calls had to wait for the last row."

    installation.start("--only", "worker", "--only", "scheduler")
    eventually(lambda: imported(verdict="incorrect"))
    eventually(lambda: installation.json("refit", "bot")["fit"]["labels"] == ROWS)
    assert installation.json("ledger", "bot", "verify")["ok"]
