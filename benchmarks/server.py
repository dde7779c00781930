"""Sprout's web server on the benchmarks' installation, and a caller that costs little itself."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPConnection

from sprout_site.ops.serve import listen, web_command

Address = tuple[str, int]


@contextmanager
def web_server(*arguments: str, cores: set[int] | None = None) -> Iterator[Address]:
    """`arguments` are gunicorn's. Only Linux can hold it to `cores`."""
    with listen("127.0.0.1", 0) as listener:
        process = subprocess.Popen(
            [sys.executable, "-m", *web_command(listener, 1), "--keep-alive=600", *arguments],
            pass_fds=[listener.fileno()],
            env=os.environ | {"SPROUT_MAX_REQUESTS_PER_MINUTE": "1000000"},
            stderr=subprocess.DEVNULL,
            preexec_fn=(lambda: os.sched_setaffinity(0, cores)) if cores else None,
        )
        try:
            yield listener.getsockname()
        finally:
            process.terminate()
            process.wait()


def caller(address: Address, key: str) -> Callable[..., bytes]:
    """A way to post a body, or with none to get, on one open connection."""
    client = HTTPConnection(*address, timeout=600)
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}

    def call(route: str, body: bytes | None = None) -> bytes:
        client.request("GET" if body is None else "POST", route, body, headers)
        response = client.getresponse()
        content = response.read()
        assert response.status == 200, content
        return content

    return call


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start
