"""What a re-fit achieves with many labels, what it risks with few, and how it scales."""

import time
import tracemalloc

import numpy as np
from scipy.special import expit

from benchmarks.common import against, print_table
from benchmarks.guarantee_data import draws, predictions, stated
from calibration.stats import choose_calibrator, expected_calibration_error
from calibration.stats.calibrators import EDGE, Weakest
from calibration.stats.inputs import Bools, Floats
from calibration.stats.metrics import log_losses

DEFAULT = Weakest(signals=["stated_confidence"])


def refitted(scores: Floats, correct: Bools, drawn: Bools) -> Floats:
    """Confidences for the rows not drawn."""
    selection = choose_calibrator(stated(scores[drawn]), correct[drawn], default=DEFAULT)
    return selection.calibrator.predict_scores(scores[~drawn])


def many_labels() -> None:
    rows = []
    for model, (scores, correct) in predictions("llm_confidence").items():
        found = [
            expected_calibration_error(refitted(scores, correct, drawn), correct[~drawn])
            for drawn in draws(len(scores), 1000, 50)
        ]
        mean = float(np.mean(np.array(found)))
        rows.append(
            [model, expected_calibration_error(scores, correct), against(mean, at_most=0.03)]
        )
    print_table(
        "ECE on the other rows, 50 draws of 1,000 labels", ["Model", "Stated", "Re-fitted"], rows
    )


def few_labels() -> None:
    random = np.random.default_rng(0)
    perfect = random.beta(4, 1.5, 5000)
    sets = predictions("llm_confidence") | predictions("llm_confidence_mmlu")
    sets["Simulated, perfectly calibrated"] = perfect, random.random(5000) < perfect
    rows = []
    for name, (scores, correct) in sets.items():
        before = log_losses(scores, correct, edge=EDGE)
        changes = [
            log_losses(refitted(scores, correct, drawn), correct[~drawn], edge=EDGE).mean()
            - before[~drawn].mean()
            for drawn in draws(len(scores), 30, 100)
        ]
        rows.append([name, float(before.mean()), against(float(np.mean(changes)), at_most=0.01)])
    print_table("Held-out log loss, 100 draws of 30 labels", ["Set", "Default", "Change"], rows)


def scaling() -> None:
    random = np.random.default_rng(0)
    table = random.normal(size=(100_000, 20))
    correct = random.random(len(table)) < expit(1 + table[:, :5].sum(axis=1) / 2)
    table[:, :10] = expit(table[:, :10])
    names = ["stated_confidence"] + [f"signal_{number}" for number in range(19)]
    rows = [dict(zip(names, row, strict=True)) for row in table.tolist()]

    def seconds(size: int) -> float:
        start = time.process_time()
        choose_calibrator(rows[:size], correct[:size], default=DEFAULT)
        return time.process_time() - start

    small = float(np.median([seconds(10_000) for _ in range(3)]))
    ratio = seconds(100_000) / small
    tracemalloc.start()
    seconds(100_000)
    peak = tracemalloc.get_traced_memory()[1] / 1e9
    tracemalloc.stop()
    print_table(
        "Choosing a calibrator on 100,000 rows of 20 signals",
        ["CPU time over that for 10,000", "Peak GB allocated, beyond the rows"],
        [[against(ratio, at_most=12), against(peak, at_most=1)]],
    )


if __name__ == "__main__":
    many_labels()
    few_labels()
    scaling()
