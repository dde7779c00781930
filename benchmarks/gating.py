"""The rate of `gate` over HTTP, beside a bare DRF view and beside `bulk_create`."""

import json
import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPConnection

from benchmarks.installation import ENGINE

# isort: split
import numpy as np
from django.db import connection

from assistant.kinds.projects import save_project
from benchmarks.bare import Row
from benchmarks.common import against, print_table
from calibration.access import create_key
from calibration.ledger.stored import verify_ledger
from calibration.models import Decision, Project
from calibration.models.decisions import new_id
from sprout_site.ops.serve import listen, web_command

ROUNDS, SINGLES, BATCH = 31, 100, 1000
GATE = "/api/v1/projects/bot/gate"

Post = Callable[[str, bytes], None]


@contextmanager
def server(key: str) -> Iterator[Post]:
    """Sprout's web server, and a way to post to it on one open connection."""
    with listen("127.0.0.1", 0) as listener:
        process = subprocess.Popen(
            [sys.executable, "-m", *web_command(listener, 1), "--keep-alive=60", "benchmarks.bare"],
            pass_fds=[listener.fileno()],
            env=os.environ | {"SPROUT_MAX_REQUESTS_PER_MINUTE": "1000000"},
            stderr=subprocess.DEVNULL,
        )
        client = HTTPConnection(*listener.getsockname(), timeout=60)
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}

        def post(route: str, body: bytes) -> None:
            client.request("POST", route, body, headers)
            response = client.getresponse()
            content = response.read()
            assert response.status == 200, content

        try:
            yield post
        finally:
            client.close()
            process.terminate()
            process.wait()


def item() -> dict[str, object]:
    return {"answer": f"{random.randrange(1000)} days", "confidence": random.random()}


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def one_round(post: Post, project: Project, copies: Project) -> list[float]:
    bodies = [json.dumps(item()).encode() for _ in range(SINGLES)]
    bare, single = (sum(seconds(post, to, body) for body in bodies) for to in ("/bare", GATE))
    batch = seconds(post, GATE, json.dumps([item() for _ in range(BATCH)]).encode())
    same = list(Decision.objects.filter(project=project).order_by("-id")[:BATCH])
    for decision in same:
        decision.id, decision.project = new_id(), copies
    return [bare / single, seconds(Decision.objects.bulk_create, same) / batch]


if __name__ == "__main__":
    random.seed(0)
    with connection.schema_editor() as editor:
        editor.create_model(Row)
    project, copies = (save_project(n, kind="external", actor="bench") for n in ("bot", "copies"))
    with server(create_key(project, "app", actor="bench")[1]) as post:
        ratios = [one_round(post, project, copies) for _ in range(ROUNDS + 1)][1:]
    assert verify_ledger(project).ok
    cells = [
        f"{against(median, at_least=target)}; quartiles {low:.2f} and {high:.2f}"
        for (low, median, high), target in zip(
            np.percentile(ratios, [25, 50, 75], axis=0).T, (0.35, 0.25), strict=True
        )
    ]
    header = ["Database", "One item a call, over the bare view", "Batches, over `bulk_create`"]
    print_table(f"The rate of `gate`: the median of {ROUNDS} rounds", header, [[ENGINE, *cells]])
