"""Make the default Fit that ships in the package, from the three English question sets."""

import argparse
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from assistant.answers.default_fit import FILE_NAME, DefaultFit
from assistant.answers.settings import answering_fingerprint
from benchmarks.answering_runs import DEFAULTS, SETS, Result, results
from benchmarks.common import ROOT
from calibration.stats.calibrators import Calibrator
from calibration.stats.fitting import fit_logistic
from calibration.stats.metrics import auroc
from calibration.stats.reliability import expected_calibration_error

# The other signals mean different things in different documents, so they are left to re-fits.
SIGNALS = [
    "reader_lead",
    "best_relevance",
    "joint_support",
    "search_margin",
    "rerank_margin",
    "long_answer",
]
# Each set weighs as much as this many labels, so that the largest does not set the weights.
LABELS_PER_SET = 400
PENALTY = 12.0
CREDIT = {
    "squad2": "SQuAD 2.0 (Rajpurkar, Jia and Liang, 2018), CC BY-SA 4.0",
    "clapnq": "CLAP NQ (Rosenthal, Sil, Florian and Roukos, 2024), Apache-2.0",
    "covidqa": "COVID-QA (Möller, Reina, Jayakumar and Pietsch, 2020), Apache-2.0",
}

Sets = Mapping[str, Sequence[Result]]


def fit(sets: Sets, without: str | None = None) -> Calibrator:
    drafts = [[row for row in sets[name] if row.has_draft] for name in sets if name != without]
    return fit_logistic(
        [row.evidence for rows in drafts for row in rows],
        [row.correct for rows in drafts for row in rows],
        weights=[LABELS_PER_SET / len(rows) for rows in drafts for _ in rows],
        signals=SIGNALS,
        penalty=PENALTY,
        curved=False,
    )


def confidences(calibrator: Calibrator, rows: Sequence[Result]) -> NDArray[np.float64]:
    return calibrator.predict([row.evidence for row in rows]) * [row.has_draft for row in rows]


def scores(confidence: NDArray[np.float64], rows: Sequence[Result]) -> tuple[float, float]:
    """AUROC and ECE."""
    correct = [row.correct for row in rows]
    area, error = auroc(confidence, correct), expected_calibration_error(confidence, correct)
    if area is None or error is None:
        raise SystemExit("Too few questions to score.")
    return area, error


def default_fit(sets: Sets) -> DefaultFit:
    data = {}
    for name, rows in sets.items():
        area, error = scores(confidences(fit(sets, without=name), rows), rows)
        data[name] = {
            "source": CREDIT[name],
            "questions": len(rows),
            "right": sum(row.correct for row in rows),
            "held_out_auroc": round(area, 3),
            "held_out_ece": round(error, 3),
        }
    return DefaultFit(
        calibrator=fit(sets),
        fingerprint=answering_fingerprint(DEFAULTS),
        provenance={
            "description": "Logistic regression on three English question sets, weighted equally.",
            "command": "python -m benchmarks.answering_fit",
            "note": "Held-out scores use the other two sets. Signals were chosen on all three.",
            "data": data,
            "settings": DEFAULTS.model_dump(),
        },
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limit", type=int, help="use a fixed sample of each set")
    limit = parser.parse_args().limit
    made = default_fit({name: results(name, limit) for name in SETS})
    path = ROOT / "assistant" / "answers" / FILE_NAME
    path.write_text(made.model_dump_json(indent=1) + "\n", encoding="utf-8")
    print(f"Wrote {path.relative_to(ROOT)}.")
