"""Whether the nightly job, export and verification stay linear and small up to a million decisions.

The traffic is synthetic and goes through the real recording. One decision in twenty is labelled.
"""

import argparse
import os
import random
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.installation import ENGINE, ON_SERVERS

# isort: split
from django.conf import settings
from django.db import connection, transaction
from tqdm import trange

from assistant.decisions.recording import record
from assistant.kinds.projects import save_project
from assistant.kinds.settings import settings_of
from assistant.kinds.submissions import Submission
from assistant.search.postgres.table import fetch
from benchmarks.common import against, peak_gb, print_table
from calibration.models import Source
from calibration.review.verdicts import record_labels

BATCH, LABELLED = 2000, 100


def build(name: str, decisions: int) -> None:
    project = save_project(name, kind="external", actor="benchmark")
    for _ in trange(decisions // BATCH, desc=name, disable=None):
        drafts = [
            Submission(
                question=f"Where is order {random.randrange(10**6)}?",
                draft="It ships on Monday.",
                evidence={"stated_confidence": random.betavariate(5, 1)},
                tags={"topic": random.choice("abcde")},
                words=4,
            )
            for _ in range(BATCH)
        ]
        with transaction.atomic():
            sample = [q.decision for q in record(project, settings_of(project), drafts)[:LABELLED]]
            labels = [(it, random.random() < it.confidence, "") for it in sample]
            record_labels(project, labels, source=Source.IMPORT, judge="simulation", fair=True)
    if ON_SERVERS:
        connection.cursor().execute("VACUUM ANALYZE")  # As autovacuum does while a project grows.


def server_seconds() -> float:
    """The CPU time of PostgreSQL's sessions that have ended, as Linux counts it."""
    if not ON_SERVERS:
        return 0
    time.sleep(1)  # For the last one to end.
    [[pid_file]] = fetch("SELECT pg_read_file('postmaster.pid')")
    counters = Path(f"/proc/{pid_file.split()[0]}/stat").read_text().split()
    return (int(counters[15]) + int(counters[16])) / os.sysconf("SC_CLK_TCK")


def run(*arguments: str) -> tuple[float, float]:
    """A command's CPU seconds, the database server's included, and its own peak GB."""
    before = server_seconds()
    command = [Path(sys.executable).with_name("sprout"), *arguments]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    seconds = usage.ru_utime + usage.ru_stime + server_seconds() - before
    return seconds, peak_gb(usage)


def measure(name: str) -> dict[str, tuple[float, float]]:
    file = str(settings.SPROUT_HOME / "ledger.jsonl")
    starting, _ = run("project", name)
    commands = {
        "nightly": ["nightly"],
        "export": ["export", name],
        "ledger verify": ["ledger", name, "verify"],
        "export --format ledger": ["export", name, "--format=ledger", "--out", file],
        "verify": ["verify", file],
    }
    runs = {label: run(*arguments) for label, arguments in commands.items()}
    print(name, runs, file=sys.stderr)
    return {label: (seconds - starting, peak) for label, (seconds, peak) in runs.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--decisions", type=int, default=1_000_000)
    size = parser.parse_args().decisions
    random.seed(0)
    build("small", size // 10)
    small = measure("small")
    build("large", size)
    rows = [
        [f"`{label}`", against(seconds / small[label][0], at_most=12), against(peak, at_most=1)]
        for label, (seconds, peak) in measure("large").items()
    ]
    header = ["Command", f"Time over that for {size // 10:,}", "Peak GB"]
    print_table(f"{size:,} decisions on {ENGINE}", header, rows)
