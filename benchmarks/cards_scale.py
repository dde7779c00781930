"""How the time and memory of `sprout card` grow with the number of predictions."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.special import softmax

from benchmarks.common import ROOT, against, peak_gb, print_table

CLASSES = 10
PIECE = 50_000


def write_predictions(path: Path, rows: int) -> None:
    """An over-confident model: labels follow softer probabilities than it states."""
    random = np.random.default_rng(0)
    with path.open("w") as file:
        print("id", "region", "label", *(f"p_{n}" for n in range(CLASSES)), sep=",", file=file)
        for start in range(0, rows, PIECE):
            logits = random.normal(scale=6, size=(PIECE, CLASSES))
            labels = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
            names = [start + np.arange(PIECE), random.integers(5, size=PIECE), labels]
            table = np.column_stack([*names, softmax(1.5 * logits, axis=1)])
            np.savetxt(file, table, fmt="%.8g", delimiter=",")


def run_card(rows: int) -> tuple[float, float]:
    """The CPU seconds and peak gigabytes of the whole command."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_predictions(folder / "predictions.csv", rows)
        command = [sys.executable, str(ROOT / "manage.py"), "card", "predictions.csv"]
        environment = os.environ | {"SPROUT_HOME": str(folder / "home")}
        card = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(card.pid, 0)
        if status:
            sys.exit("sprout card failed.")
    return usage.ru_utime + usage.ru_stime, peak_gb(usage)


if __name__ == "__main__":
    small, _ = run_card(100_000)
    large, peak = run_card(1_000_000)
    print_table(
        f"A card for a million predictions of {CLASSES} classes",
        ["CPU time over that for 100,000", "Peak GB"],
        [[against(large / small, at_most=12), against(peak, at_most=2)]],
    )
