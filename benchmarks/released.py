"""Running `sprout` as it was released, beside today's, for ratios in one run."""

import os
import subprocess
import sys
from pathlib import Path

from benchmarks.common import CACHE, ROOT

RELEASED = "241c4ec"


def released_tree() -> Path:
    """The released commit's files, from this repository's history."""
    tree = CACHE / RELEASED
    if not (tree / "sprout_site").is_dir():
        tree.mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(["git", "archive", RELEASED], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", tree], input=archive, check=True)
    return tree


def cpu_seconds(tree: Path, home: Path, *arguments: object) -> float:
    """Run the `sprout` of `tree` on SQLite in `home`, with its bytecode cached."""
    unset = ("DATABASE_URL", "CELERY_BROKER_URL", "PYTHONDONTWRITEBYTECODE")
    env = {name: value for name, value in os.environ.items() if name not in unset}
    env |= {"PYTHONPATH": str(tree), "SPROUT_HOME": str(home)}
    start = "from sprout_site.cli import main; main()"
    command = [sys.executable, "-P", "-c", start, *map(str, arguments)]
    process = subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return usage.ru_utime + usage.ru_stime
