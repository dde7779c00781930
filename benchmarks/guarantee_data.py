"""Language models' confidences, and random draws of labels from them."""

import csv
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from benchmarks.common import dataset
from calibration.stats.inputs import Bools, Floats
from calibration.stats.looks import Allowance, Span, allowance


def predictions(name: str) -> dict[str, tuple[Floats, Bools]]:
    """Each model's confidences and outcomes."""
    rows = defaultdict(list)
    with (dataset(name) / "predictions.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            rows[row["model"]].append((float(row["confidence"]), float(row["correct"])))
    tables = {model: np.array(pairs) for model, pairs in rows.items()}
    return {model: (table[:, 0], table[:, 1] == 1) for model, table in tables.items()}


def draws(rows: int, labels: int, count: int) -> Iterator[Bools]:
    """`count` masks, each marking `labels` of the rows."""
    random = np.random.default_rng([rows, labels])
    return (random.permutation(rows) < labels for _ in range(count))


def stated(confidence: Floats) -> list[dict[str, float]]:
    return [{"stated_confidence": value} for value in confidence.tolist()]


def allowed_at(look: Span, max_error: float) -> Allowance:
    """What a project's first series may spend at this look, on terms that it never changed."""
    return allowance(look, series=1, max_error=max_error, confidence_level=0.95, planned=True)
