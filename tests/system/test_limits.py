"""Every default limit refuses by name, in real processes whose memory and CPU time are capped."""

import json
import os
import re
import resource
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import cache

import httpx
import pytest

from tests import bombs
from tests import installation as real
from tests.bombs import MEGABYTE

pytestmark = [
    pytest.mark.system,
    pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the memory cap."),
]

MEMORY = 2**30
CPU_SECONDS = 20  # For a command or a request. Parsing gigabytes would take minutes.
REQUESTS = 40  # A minute. This is the one limit that is lowered.
KINDS = {"docs": "documents", "bot": "external", "sorter": "classifier", "busy": "external"}
SET_UP = f"""
from django.core.management import call_command
for name, kind in {KINDS}.items():
    call_command("project", name, "--kind", kind, "--json")
    call_command("apikey", name, "--json")
"""
ITEM = {"answer": "42", "confidence": 0.9}
NESTED = '{"answer": ' + "[" * 100_000 + "]" * 100_000 + "}"
TABLES = ("calibration_decision", "calibration_verdict", "assistant_query", "assistant_passage")


class Capped(real.Installation):
    """Each process, and any that it starts, is held to the caps."""

    def __init__(self, home):
        super().__init__(home)
        self.env = {k: v for k, v in self.env.items() if not k.startswith("SPROUT_MAX_")}
        # Every thread's stack counts as data, so the cap would depend on the number of cores.
        self.env |= {"SPROUT_THREADS": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        program = home.with_name("capped-sprout")
        program.write_text(
            f"#!/bin/sh\nulimit -d {MEMORY // 1024} && ulimit -c 0 && ulimit -S -t {CPU_SECONDS} &&"
            f' exec {shlex.quote(str(real.SPROUT))} "$@"\n'
        )
        program.chmod(0o700)
        self.command = [program]

    def processes(self):
        """The server's processes, with the CPU seconds that each has used."""
        command = ["ps", "-o", "pid=,times=", "--sid", str(self.server.pid)]
        lines = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
        return dict(map(int, line.split()) for line in lines)

    def renew_cpu(self):
        for pid, used in self.processes().items():
            _, hard = resource.prlimit(pid, resource.RLIMIT_CPU)
            resource.prlimit(pid, resource.RLIMIT_CPU, (used + CPU_SECONDS, hard))

    def count(self, rows):
        [database] = self.home.glob("*.sqlite3")
        with closing(sqlite3.connect(database)) as db:
            return db.execute(f"SELECT count(*) FROM {rows}").fetchone()[0]

    def stored(self):
        counted = [*TABLES, "assistant_document WHERE status != 'failed' OR upload IS NOT NULL"]
        return [self.count(rows) for rows in counted]

    def refusal(self, *arguments):
        done = self.run(*arguments)
        assert (done.returncode, "Traceback" in done.stderr) == (2, False), done.stderr[-2000:]
        return done.stderr


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    made = Capped(tmp_path_factory.mktemp("limits") / "home")
    done = made.run("shell", "--verbosity", "0", "-c", SET_UP)  # One start-up, not eight.
    assert done.returncode == 0, done.stderr
    printed = [json.loads(line) for line in done.stdout.splitlines()]
    made.keys = dict(zip(KINDS, (line["key"] for line in printed[1::2]), strict=True))
    with httpx.Client(timeout=300, trust_env=False) as made.client:
        yield made
    made.stop()


@pytest.fixture(autouse=True)
def _nothing_is_stored(site, tmp_path):
    before = site.stored()
    yield
    for file in tmp_path.iterdir():  # Pytest would keep them, and they are large.
        file.unlink()
    assert site.stored() == before


@pytest.fixture
def call(site):
    """Send a request to the running server, none of whose processes may die of it."""
    if not site.server:
        env = {"SPROUT_SWEEP_SECONDS": "60", "SPROUT_MAX_REQUESTS_PER_MINUTE": str(REQUESTS)}
        site.address = site.serve(**env)["address"]
        site.client.get(f"{site.address}/livez").raise_for_status()
    site.renew_cpu()
    before = site.processes().keys()

    def send(project, route, method="POST", **body):
        headers = {"Authorization": f"Bearer {site.keys[project]}", **body.pop("headers", {})}
        if "content" in body:
            headers.setdefault("Content-Type", "application/json")
        url = f"{site.address}/api/v1/projects/{project}/{route}"
        return site.client.request(method, url, headers=headers | {"Connection": "close"}, **body)

    yield send
    assert site.processes().keys() >= before


def detail(response, status=413):
    assert response.status_code == status, response.text[:2000]
    return response.json()["detail"]


def repeated(unit, size, start="[", end="0]"):
    return (start + unit * ((size - len(start + end)) // len(unit)) + end).encode()


def sparse(path, size, start=b""):
    path.write_bytes(start)
    os.truncate(path, size)
    return path


def test_the_caps_bite(site, call):
    show_cpu = "import resource as r; print(r.getrlimit(r.RLIMIT_CPU)[0])"
    done = site.run("shell", "-c", f"bytes({MEMORY // 2}); {show_cpu}; bytes({MEMORY})")
    assert done.stdout.split()[-1] == str(CPU_SECONDS)
    assert "MemoryError" in done.stderr
    caps = [resource.prlimit(pid, resource.RLIMIT_DATA) for pid in site.processes()]
    assert len(caps) >= 4
    assert set(caps) == {(MEMORY, MEMORY)}


def test_a_long_question(site, call):
    question = "a" * 2_001
    assert "SPROUT_MAX_QUESTION_CHARS" in site.refusal("ask", "docs", question)
    assert "SPROUT_MAX_QUESTION_CHARS" in detail(call("docs", "ask", json={"question": question}))


def test_a_long_item_takes_the_good_one_before_it_along(site, call, write):
    text = "a" * 200_001
    for field in ({"answer": text}, {"trace": text}, {"sources": [text[:9], text[9:]]}):
        items = [ITEM, ITEM | field]
        assert "SPROUT_MAX_ITEM_CHARS" in detail(call("bot", "gate", json=items))
    assert "SPROUT_MAX_ITEM_CHARS" in site.refusal("gate", "bot", write("items.jsonl", items))


def numbered(unit, start, end):
    return (start + ",".join(map(unit.__mod__, range(1_999_000))) + end).encode()


FULL = 50 * MEGABYTE
BODIES = {
    "items": (lambda: json.dumps([ITEM] * 1_001), "REQUEST_ITEMS"),
    "bytes": (lambda: b" " * (FULL + 1), "REQUEST_BYTES"),
    "nesting": (lambda: "[" * 33 + "]" * 33, "JSON_DEPTH"),
    "only nesting": (lambda: b"[" * FULL, "JSON_DEPTH"),
    "tiny lists": (lambda: repeated("[],", FULL), "JSON_VALUES"),
    "tiny numbers": (lambda: repeated("0,", FULL), "JSON_VALUES"),
    "tiny strings": (lambda: repeated('"ab", ', FULL), "JSON_VALUES"),
    "escapes": (lambda: repeated("ab\\n", FULL, '{"answer":"', '"}'), "ITEM_CHARS"),
    "wide text": (lambda: repeated("a", FULL - 9, '{"answer":"🌱\\u0000', '"}'), "ITEM_CHARS"),
}


@pytest.mark.parametrize("case", BODIES)
def test_a_large_body(call, case):
    make, limit = BODIES[case]
    assert f"SPROUT_MAX_{limit}" in detail(call("bot", "gate", content=make()))


@pytest.mark.parametrize(
    ("project", "unit", "start", "end"),
    [
        ("bot", '"%d":2', "{", "}"),
        ("bot", '"%d":null', '{"tags":{', "}}"),
        ("bot", "%d", '{"confession":{"compliance_analysis":[', "]}}"),
        ("sorter", '"%d":2', '{"members":[{', "}]}"),
    ],
)
def test_a_body_within_the_limits_that_is_wrong_throughout(call, project, unit, start, end):
    body = numbered(unit, start, end)
    assert len(detail(call(project, "gate", content=body), 400)) < 1_000


def test_a_body_at_the_limit_is_read(call):
    body = b'{"answer": "42"}'.ljust(FULL)
    assert "no evidence" in detail(call("bot", "gate", content=body), 400)


def test_a_large_document(site, call, tmp_path):
    path = sparse(tmp_path / "big.txt", 3_000 * MEGABYTE)
    assert "SPROUT_MAX_DOCUMENT_BYTES" in site.refusal("ingest", "docs", path)
    for size in (100 * MEGABYTE + 1, 1_200 * MEGABYTE):
        with sparse(path, size).open("rb") as file:
            response = call("docs", "documents", files={"file": file})
        assert "SPROUT_MAX_DOCUMENT_BYTES" in detail(response)


@pytest.mark.parametrize(
    ("project", "route", "kind"),
    [("docs", "documents", "multipart/form-data; boundary=b"), ("bot", "gate", "application/json")],
)
def test_a_body_of_undeclared_length(call, project, route, kind):
    start = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\n'
    chunks = iter([start, *[b"a" * MEGABYTE] * 1_200, b"\r\n--b--\r\n"])
    response = call(project, route, content=chunks, headers={"Content-Type": kind})
    assert "Content-Length" in detail(response, 411)


PROSE = b"Staff get 25 days of paid leave in each year. " * 20


@cache
def word_bomb(part):
    return bombs.docx(b"<p/>", 3_000, part=part)


DOCUMENTS = {
    "text.docx": (lambda: bombs.docx(b"word ", 4_000), "DOCUMENT_BYTES"),
    "elements.docx": (lambda: word_bomb("document"), "DOCUMENT_BYTES"),
    "styles.docx": (lambda: word_bomb("styles"), "DOCUMENT_BYTES"),
    "less-text.docx": (lambda: bombs.docx(b"ab ", 99), "DOCUMENT_CHARS"),
    "fewer-elements.docx": (lambda: bombs.docx(b"<p/>", 99), "DOCUMENT_ELEMENTS"),
    "spaces.pdf": (lambda: bombs.pdf(b" ", 3_000), "READING_BYTES"),
    "words.pdf": (lambda: bombs.pdf(b"(word) Tj ", 100), "READING_BYTES"),
    "long.txt": (lambda: b"a" * 10_000_001, "DOCUMENT_CHARS"),
    "longest.txt": (lambda: b"ab\n" * 33 * MEGABYTE, "DOCUMENT_CHARS"),
    "long.md": (lambda: b"ab\n" * 4 * MEGABYTE, "DOCUMENT_CHARS"),
    "longest.html": (lambda: (b"<p>" + PROSE) * 107_000, "DOCUMENT_CHARS"),
    "one-paragraph.html": (lambda: b"ab " * 33 * MEGABYTE, "DOCUMENT_CHARS"),
    "tags.html": (lambda: b"<p>" * 33 * MEGABYTE, "DOCUMENT_ELEMENTS"),
}


def test_documents_that_are_too_much_once_unpacked(site, write, tmp_path):
    for name, (make, _) in DOCUMENTS.items():
        assert write(name, make()).stat().st_size < 100 * MEGABYTE
    write("lying.docx", bombs.docx(b"word ", 3_000, declared=5 * MEGABYTE))
    printed = site.refusal("ingest", "docs", tmp_path)
    named = dict(re.findall(r"^(\S+): .*\(SPROUT_MAX_(\w+)\)", printed, re.MULTILINE))
    assert named == {name: limit for name, (_, limit) in DOCUMENTS.items()}
    assert "lying.docx: The file is damaged" in printed


@pytest.mark.parametrize("name", ["elements.docx", "spaces.pdf"])
def test_the_worker_fails_such_an_upload_and_lives(site, call, name):
    make, limit = DOCUMENTS[name]
    response = call("docs", "documents", files={"file": (name, make())})
    assert response.status_code == 202
    real.eventually(lambda: not site.count("assistant_document WHERE status = 'pending'"))
    document = call("docs", f"documents/{response.json()['id']}", "GET").json()
    assert f"SPROUT_MAX_{limit}" in document["error"]


SHEET, STYLES = "xl/worksheets/sheet1.xml", "xl/styles.xml"
ROWS = b"confidence,correct\n" + b"0.9,1\n" * 20_000
OBJECT = b'[{"answer": "' + b"a" * 100_000
TABLE_FILES = {
    "large.csv": (lambda path: sparse(path, 2_000 * MEGABYTE + 1, ROWS), "TABLE_BYTES"),
    "one-line.csv": (lambda path: sparse(path, 600 * MEGABYTE, ROWS), "ROW_CHARS"),
    "one-object.json": (lambda path: sparse(path, 600 * MEGABYTE, OBJECT), "ROW_CHARS"),
    "large.xlsx": (lambda path: path.write_bytes(bombs.xlsx(SHEET, 3_000)), "TABLE_BYTES"),
    "dense.xlsx": (lambda path: path.write_bytes(bombs.xlsx(STYLES, 1_900)), "UNPACKING_RATIO"),
    "nested.jsonl": (lambda path: path.write_text(NESTED), "JSON_DEPTH"),
    "nested.json": (lambda path: path.write_text(f"[{NESTED}]"), "JSON_DEPTH"),
}


@pytest.mark.parametrize("name", TABLE_FILES)
def test_a_file_of_rows(site, tmp_path, name):
    make, limit = TABLE_FILES[name]
    make(path := tmp_path / name)
    assert f"SPROUT_MAX_{limit}" in site.refusal("card", path)
    if name in ("large.csv", "large.xlsx", "nested.jsonl"):  # The two share their readers.
        assert f"SPROUT_MAX_{limit}" in site.refusal("import_log", "bot", path)


def test_a_workbook_that_understates_its_size(site, write):
    path = write("lying.xlsx", bombs.xlsx(STYLES, 3_000, declared=5 * MEGABYTE))
    assert "damaged" in site.refusal("card", path)


def test_requests_from_one_key(call):
    responses = []
    while len(responses) <= 2 * REQUESTS and all(response.is_success for response in responses):
        responses.append(call("busy", "policy", "GET"))  # Twice the limit, if the minute turns.
    assert len(responses) > REQUESTS
    assert "SPROUT_MAX_REQUESTS_PER_MINUTE" in detail(responses[-1], 429)
    assert 0 < int(responses[-1].headers["Retry-After"]) <= 60
    assert call("docs", "policy", "GET").status_code == 200
