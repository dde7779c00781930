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
    def __init__(self, home):
        self.home = home
        self.env = {**os.environ, "SPROUT_HOME": str(home), "SPROUT_SWEEP_SECONDS": "1"}
        for name in ("DATABASE_URL", "DJANGO_SETTINGS_MODULE"):
            self.env.pop(name, None)
        self.server = None

    def run(self, *arguments, **env):
        command = [SPROUT, *map(str, arguments)]
        return subprocess.run(
            command, env=self.env | env, cwd=self.home.parent, capture_output=True, text=True
        )

    def json(self, *arguments, **env):
        done = self.run(*arguments, "--json", **env)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def serve(self, **env):
        """Start `sprout serve` on a free port, and return its address and first login."""
        self.server = subprocess.Popen(
            [SPROUT, "serve", "--port", "0", "--json"],
            env=self.env | env,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        return json.loads(self.server.stdout.readline())

    def stop(self):
        if self.server:
            with suppress(ProcessLookupError):
                os.killpg(self.server.pid, signal.SIGKILL)
            self.server.communicate()
            self.server = None


def eventually(check, seconds=120):
    """The first true result of `check`. The limit only keeps a failing test from hanging."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.2)
    return result
