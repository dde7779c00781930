"""Written answers from a real local LLM, on the demo's handbook.

The server is `transformers serve`. It needs PyTorch, so the first run builds an environment for it
in the cache. SPROUT_BENCH_LLM_ENV names one that you already have.
"""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import benchmarks.installation  # noqa: F401

# isort: split
from tqdm import tqdm

from assistant.decisions.ask import ask
from assistant.decisions.responses import show_decision
from assistant.documents.ingest import find_files, ingest
from assistant.kinds.projects import save_project
from assistant.kinds.requests import AskRequest
from benchmarks.common import CACHE, print_table, read_jsonl
from benchmarks.short_grading import is_right_by_f1
from calibration.models import Action
from sprout_site.demo import HANDBOOK, QUESTIONS

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ASKED = 12
SETTINGS = {
    "generator_model": MODEL,
    "generator_passages": 2,
    "generator_samples": 0,
    "generator_max_tokens": 40,
    "generator_timeout": 600,
}


@contextmanager
def local_server() -> Iterator[str]:
    env = Path(os.environ.get("SPROUT_BENCH_LLM_ENV", CACHE / "llm"))
    if not (env / "bin/transformers").exists():
        subprocess.run([sys.executable, "-m", "venv", env], check=True)
        subprocess.run([env / "bin/pip", "install", "-q", "transformers[serving]"], check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [env / "bin/transformers", "serve", "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(command, stdout=sys.stderr) as server:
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


def main() -> None:
    rows, results = read_jsonl(QUESTIONS)[:ASKED], []
    with local_server() as url:
        project = save_project("written", changes=SETTINGS | {"generator_url": url}, actor="bench")
        ingest(project, find_files([HANDBOOK]))
        for row in tqdm(rows, "Asking"):
            decision = show_decision(
                ask(project, AskRequest(question=row["question"])), with_draft=True
            )
            shown = decision.model_dump(include={"question", "draft", "action", "confidence"})
            quote = decision.citations[0].quote if decision.citations else None
            right = is_right_by_f1(shown["draft"], quote, row["answers"], row.get("evidence", []))
            results.append((decision, right))
            print(right, shown, file=sys.stderr)
    print_table(
        f"{MODEL} on {ASKED} handbook questions",
        [
            "Action",
            "Decisions",
            "Right",
            "With an unsupported claim",
            "Fallbacks",
            "Own confessions",
        ],
        [
            [
                action,
                len(found := [pair for pair in results if pair[0].action == action]),
                sum(right for _, right in found),
                sum(any(c.status != "supported" for c in d.claims) for d, _ in found),
                sum("fallback" in d.vetoes for d, _ in found),
                sum(d.own_confession is not None for d, _ in found),
            ]
            for action in Action.values
        ],
    )


if __name__ == "__main__":
    main()
