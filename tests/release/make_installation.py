"""Make `installation.zip` with the released code, and note what that code says of it.

    git worktree add ../released 241c4ec
    python -m tests.release.make_installation ../released

The archive is the promise, so make it again only to add to it.
"""

import json
import os
import sqlite3
import sys
import tempfile
import zipfile
from contextlib import chdir, closing
from pathlib import Path

from tests.installation import Installation
from tests.release import client

ARCHIVE = Path(__file__).with_name("installation.zip")
SECRET_KEY = "only-for-the-release-test-" + "0123456789" * 3
PROJECTS = ("museum", "writer", "bot", "tickets", "inbox")

GUIDE = """# Visiting

Entry to the museum costs 7 euros. The museum opens at 10:00 and is closed on Mondays.

# Animals

Dogs are not allowed in the galleries.
"""
QUESTIONS = [
    {"question": client.FEE, "answers": ["7 euros"]},
    {"question": "When does the museum open?", "answers": ["10:00"]},
    {"question": "Who painted the ceiling?", "answers": []},
]
ITEMS = [
    {"answer": "Canberra", "confidence": 0.9, "subject": "ann", "question": "Where does Ann live?"},
    {"answer": "42", "trace": "6 * 7 = 42.", "confession": "I guessed.", "subject": "bob"},
    {"answer": "Entry is free.", "sources": ["Entry is free."], "samples": ["It is free."]},
]
# Nine in ten are sure and right. Half of the rest are wrong.
SURE = [(0.99, True) if n % 10 else (0.55, n % 20 == 0) for n in range(200)]
LOG = [{"confidence": confidence, "correct": right} for confidence, right in SURE]
PREDICTIONS = [
    {"label": "bill" if right else "bug", "p_bill": confidence, "p_bug": round(1 - confidence, 2)}
    for confidence, right in SURE
]
TEXTS = [
    {"text": f"{opening} {topic}", "label": label}
    for opening in ("About the", "Help with my", "Please see the", "Again the", "Why this")
    for label, topics in (
        ("bill", ("invoice", "refund", "invoice total", "refund date", "late invoice", "charge")),
        ("bug", ("crash", "error", "crash log", "error page", "slow crash", "freeze")),
    )
    for topic in topics
]


def fill(sprout):
    """Each kind of project, with documents, verdicts, certificates and an erasure."""

    def run(*arguments):
        done = sprout.run(*arguments)
        assert done.returncode == 0, done.stderr

    def file(name, content):
        text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
        (sprout.home.parent / name).write_text(text)
        return name

    run("ingest", "museum", file("guide.md", GUIDE.replace("7 euros", "6 euros")))
    run("ask", "museum", client.FEE)
    run("ingest", "museum", file("guide.md", GUIDE))
    run("evaluate", "museum", file("questions.jsonl", QUESTIONS), "--learn")
    endpoint = ("--set", "generator_url=https://llm.invalid/v1", "--set", "generator_model=small")
    run("project", "writer", *endpoint)
    run("project", "bot", "--kind", "external")
    run("import_log", "bot", file("log.jsonl", LOG), "--learn")
    run("gate", "bot", file("items.jsonl", ITEMS))
    run("erase", "bot", "--subject", "ann")
    run("project", "tickets", "--kind", "classifier")
    run("import_log", "tickets", file("predictions.jsonl", PREDICTIONS), "--learn")
    run("card", file("texts.jsonl", TEXTS), "--save", "inbox", "--out", "card")
    for name in ("museum", "writer", "bot", "tickets"):
        run("refit", name)


def exported(sprout, name):
    done = sprout.run("export", name)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def main(checkout):
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),  # Or the server would import this checkout's code.
        zipfile.ZipFile(ARCHIVE, "w", zipfile.ZIP_LZMA) as archive,
    ):
        env = {"PYTHONPATH": os.fspath(checkout), "SPROUT_SECRET_KEY": SECRET_KEY}
        sprout = Installation(Path(folder, "home"), **env)
        fill(sprout)
        keys = {name: sprout.json("apikey", name, "--role", "auditor")["key"] for name in PROJECTS}
        said = {"keys": keys, "exports": {name: exported(sprout, name) for name in PROJECTS}}
        said["policies"] = {name: sprout.json("policy", name) for name in PROJECTS}
        for name in PROJECTS:
            archive.writestr(f"{name}.json", json.dumps(sprout.json("ledger", name, "checkpoint")))
        archive.writestr("bot.jsonl", sprout.run("export", "bot", "--format", "ledger").stdout)
        copy = Path(folder, "copy.sqlite3")
        with closing(sqlite3.connect(sprout.home / "sprout.sqlite3")) as database:
            database.execute("VACUUM INTO ?", [str(copy)])
        archive.write(copy, "home/sprout.sqlite3")
        try:
            said["replies"] = client.use(sprout.serve("--only", "web")["address"], keys)
        finally:
            sprout.stop()
        archive.writestr("said.json", json.dumps(said))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
