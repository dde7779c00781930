"""Sprout in processes of its own, as an operator runs it."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

SPROUT = Path(sys.executable).with_name("sprout")


class Installation:
    def __init__(self, home, **env):
        self.home = home
        self.env = {**os.environ, "SPROUT_HOME": str(home), "SPROUT_SWEEP_SECONDS": "1"}
        for name in ("DATABASE_URL", "CELERY_BROKER_URL", "DJANGO_SETTINGS_MODULE"):
            self.env.pop(name, None)
        self.env |= env
        self.command = [SPROUT]
        self.server = None
        self.servers = []

    def run(self, *arguments, **env):
        command = [*self.command, *map(str, arguments)]
        return subprocess.run(
            command, env=self.env | env, cwd=self.home.parent, capture_output=True, text=True
        )

    def json(self, *arguments, **env):
        done = self.run(*arguments, "--json", **env)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def start(self, *arguments, command="serve", stderr=None, **env):
        """Start `sprout serve` on a free port, in a process group of its own."""
        self.server = subprocess.Popen(
            [*self.command, command, "--port", "0", "--json", *arguments],
            env=self.env | env,
            stdout=subprocess.PIPE,
            stderr=stderr,
            start_new_session=True,
        )
        self.servers.append(self.server)
        return self.server

    def serve(self, *arguments, **options):
        """Start `sprout serve`, and return its address and first login."""
        return json.loads(self.start(*arguments, **options).stdout.readline())

    def kill(self, server):
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.communicate()
        self.servers.remove(server)

    def stop(self):
        while self.servers:
            self.kill(self.servers[-1])


def eventually(check, seconds=120):
    """The first true result of `check`. The limit only keeps a failing test from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.2)
    return result
