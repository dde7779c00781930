"""Mixed traffic, with `kill -9` at random moments: is anything lost, and does memory stay flat?

Two web servers and two workers share the work. One of each is never killed, so that a leak shows.
"""

import argparse
import random
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx

from benchmarks.common import against, print_table
from benchmarks.soak_traffic import PATIENCE, Traffic
from scripts.services import Servers, running
from tests.installation import Installation, eventually
from tests.system.cluster import Cluster, new_project

LONGEST_PAUSE = 6


class Processes:
    """The parts of an installation. Each method named `kill_` ends one, and starts it again."""

    def __init__(self, traffic: Traffic, servers: Servers | None) -> None:
        self.traffic, self.installation, self.servers = traffic, traffic.installation, servers
        self.spared = {"web": self._start_web("spared"), "worker": self._start_worker()}
        self.web, self.worker = self._start_web("killed"), self._start_worker()

    def kills(self) -> list[Callable[[], None]]:
        """Those that can be made now."""
        kills = [self.kill_web, self.kill_serve_alone, self.kill_worker_and_scheduler]
        if self.traffic.importing and self.traffic.importing.poll() is None:
            kills += [self.kill_import] * 2  # One is seldom running.
        return [*kills, self.kill_postgresql, self.kill_broker] if self.servers else kills

    def kill_web(self) -> None:
        self.installation.kill(self.web)
        self.web = self._start_web("killed")

    def kill_serve_alone(self) -> None:
        self.web.kill()
        self.web.wait()
        eventually(lambda: not _is_up(self.traffic.addresses["killed"]))
        self.kill_web()

    def kill_worker_and_scheduler(self) -> None:
        self.installation.kill(self.worker)
        self.worker = self._start_worker()

    def kill_import(self) -> None:
        self.traffic.importing.kill()

    def kill_postgresql(self) -> None:
        eventually(
            lambda: len(_resident_mb(self.worker)) > 2
        )  # `serve` needs it in order to start.
        self.servers.stop_postgres()
        self.servers.start_postgres()

    def kill_broker(self) -> None:
        self.servers.stop_broker()
        self.servers.start_broker()

    def memory(self) -> dict[str, float]:
        parts = [*self.spared.values(), self.web, self.worker]
        assert all(part.poll() is None for part in parts), "A part ended by itself."
        return {name: sum(_resident_mb(part)) for name, part in self.spared.items()}

    def _start_web(self, name: str) -> subprocess.Popen[bytes]:
        address = self.installation.serve("--only", "web", SPROUT_LOG_FORMAT="text")["address"]
        eventually(lambda: _is_up(address), PATIENCE)
        self.traffic.addresses[name] = address
        return self.installation.server

    def _start_worker(self) -> subprocess.Popen[bytes]:
        return self.installation.start("--only", "worker", "--only", "scheduler")


def _is_up(address: str) -> bool:
    with suppress(httpx.TransportError):
        return httpx.get(f"{address}/livez", trust_env=False).is_success
    return False


def _resident_mb(server: subprocess.Popen[bytes]) -> list[float]:
    """Of each process in the server's group."""
    lines = subprocess.check_output(["ps", "-A", "-o", "pgid=,rss="], text=True).splitlines()
    return [int(kb) / 1000 for group, kb in map(str.split, lines) if int(group) == server.pid]


def soak(installation: Installation, servers: Servers | None, kills: int) -> dict[str, object]:
    installation.env["SPROUT_SWEEP_SECONDS"] = "10"
    kinds = {"bot": "external", "docs": "documents"}
    traffic = Traffic(installation, {n: new_project(installation, n, k) for n, k in kinds.items()})
    made, memory = Counter[str](), []
    try:
        processes = Processes(traffic, servers)
        with ThreadPoolExecutor(len(traffic.callers())) as pool:
            callers = [pool.submit(traffic.repeat, *caller) for caller in traffic.callers()]
            try:
                while made.total() < kills and not any(caller.done() for caller in callers):
                    time.sleep(random.uniform(0, LONGEST_PAUSE))
                    kill = random.choice(processes.kills())
                    kill()
                    made[kill.__name__] += 1
                    memory.append(processes.memory())
                    print(made.total(), kill.__name__, memory[-1], file=sys.stderr)
            finally:
                traffic.done.set()
        for caller in callers:
            caller.result()
        faults = traffic.faults()
    finally:
        installation.stop()
    print(dict(made), dict(traffic.failures), traffic.logs, file=sys.stderr)
    quarter = kills // 4  # The first half is left for the models to load and the caches to fill.
    growth = {
        f"Memory of the {part}, last quarter over third": against(
            median(sample[part] for sample in memory[-quarter:])
            / median(sample[part] for sample in memory[-2 * quarter : -quarter]),
            at_most=1.05,
        )
        for part in memory[0]
    }
    repeated = traffic.failures.total()
    return {"Acknowledged": traffic.acknowledged(), "Repeated": repeated, **faults, **growth}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--only", choices=["sqlite", "postgresql"])
    options, results = parser.parse_args(), {}
    if options.kills < 4:
        parser.error("--kills is at least 4.")
    with TemporaryDirectory() as folder:
        if options.only != "postgresql":
            results["SQLite"] = soak(Installation(Path(folder, "home")), None, options.kills)
        if options.only != "sqlite":
            with running() as servers:
                cluster = Cluster(
                    Path(folder, "none"), servers.database_url(), servers.broker_url()
                )
                results["PostgreSQL"] = soak(cluster, servers, options.kills)
    names = next(iter(results.values()))
    rows = [[name, *(result[name] for result in results.values())] for name in names]
    print_table(f"A soak with {options.kills} kills", ["", *results], rows)
