"""Written answers on staff_handbook: from a server that replays references, and from a real LLM.

The real one runs in `transformers serve`. That needs PyTorch, so the first run builds an
environment for it in the cache. SPROUT_BENCH_LLM_ENV names one that you already have.
"""

import argparse
import json
import os
import random
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import benchmarks.installation  # noqa: F401

# isort: split
from tqdm import tqdm

from assistant.decisions.ask import ask
from assistant.documents.ingest import find_files, ingest
from assistant.evaluation.facts import holds_facts
from assistant.evaluation.grading import is_right
from assistant.kinds.projects import save_project
from assistant.kinds.requests import AskRequest
from assistant.models import Query
from benchmarks.common import CACHE, dataset, print_table, read_jsonl
from benchmarks.model_cache import cached_models
from benchmarks.written_fit import others_answer
from calibration.models import Action, Project

Row = dict[str, Any]

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
SMALL_MODEL_SETTINGS = {
    "generator_passages": 2,
    "generator_max_tokens": 100,
    "generator_timeout": 600,
}


class Replayer(BaseHTTPRequestHandler):
    reply = ""

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": self.reply}}]}).encode())

    def log_message(self, *arguments: Any) -> None:
        pass


@contextmanager
def replaying_server() -> Iterator[str]:
    with HTTPServer(("127.0.0.1", 0), Replayer) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1"
        server.shutdown()


@contextmanager
def real_server() -> Iterator[str]:
    env = Path(os.environ.get("SPROUT_BENCH_LLM_ENV", CACHE / "llm"))
    if not (env / "bin/transformers").exists():
        subprocess.run([sys.executable, "-m", "venv", env], check=True)
        subprocess.run([env / "bin/pip", "install", "-q", "transformers[serving]"], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [env / "bin/transformers", "serve", "--host", "127.0.0.1", "--port", str(port)]
    # Half precision is very slow on most CPUs.
    with subprocess.Popen([*command, "--dtype", "float32"], stdout=sys.stderr) as server:
        try:
            while server.poll() is None and not _listening(port):
                time.sleep(1)
            if server.poll() is not None:
                sys.exit("`transformers serve` did not start.")
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def handbook(url: str, model: str, **settings: Any) -> Project:
    settings |= {"generator_url": url, "generator_model": model, "generator_confession": False}
    project = save_project(model.rpartition("/")[2], changes=settings, actor="bench")
    ingest(project, find_files([dataset("staff_handbook") / "docs"]))
    return project


def asked(project: Project, row: Row) -> Query:
    query = ask(project, AskRequest(question=row["question"], history=row.get("history", [])))
    decision = query.decision
    shown = {name: decision.evidence.get(name) for name in ("support", "relevance")}
    print(row["id"], decision.action, decision.vetoes, shown, repr(query.draft), file=sys.stderr)
    return query


def print_actions(title: str, groups: dict[str, list[Query]]) -> None:
    table = [
        [name, len(found), *(sum(q.decision.action == a for q in found) for a in Action.values)]
        for name, found in groups.items()
    ]
    print_table(title, ["Reply", "Questions", *Action.values], table)


def replay(rows: Sequence[Row], everything: Sequence[Row]) -> None:
    found, missed, others = [], [], []
    with replaying_server() as url:
        project = handbook(url, "replayer")
        for row in tqdm([row for row in rows if row["answers"]], "Replaying", disable=None):
            Replayer.reply = row["answers"][0]
            query = asked(project, row)
            seen = " ".join(query.details.get("sources", []))
            (found if holds_facts(seen, row["facts"]) else missed).append(query)
            if other := others_answer(row, everything):
                Replayer.reply = other
                others.append(asked(project, row))
    groups = {
        "The reference, whose passage was retrieved": found,
        "The reference, whose passage was not": missed,
        "That of another question on the same document": others,
    }
    print_actions("Replayed references", groups)


def write(rows: Sequence[Row]) -> None:
    groups: dict[str, list[Query]] = {"Right": [], "Wrong": [], "Declined": [], "Fallback": []}
    with real_server() as url:
        project = handbook(url, MODEL, **SMALL_MODEL_SETTINGS)
        for row in tqdm(rows, "Asking", disable=None):
            query = asked(project, row)
            right = is_right(query.draft, None, row["answers"], [], row["facts"])
            group = "Right" if right else "Wrong" if query.draft else "Declined"
            groups["Fallback" if "fallback" in query.decision.vetoes else group].append(query)
    print_actions(MODEL, groups)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replayed", type=int, default=150, help="how many questions to replay")
    parser.add_argument("--written", type=int, default=100, help="how many to put to the real LLM")
    options = parser.parse_args()
    rows = read_jsonl(dataset("staff_handbook") / "questions.jsonl")
    shuffled = random.Random(0).sample(rows, len(rows))
    with cached_models():
        if options.replayed:
            replay(shuffled[: options.replayed], rows)
        if options.written:
            write(shuffled[: options.written])


if __name__ == "__main__":
    main()
