"""How much a certified threshold answers on real confidences, beside MAPIE's."""

import warnings

import numpy as np
from mapie.risk_control import BinaryClassificationController

from benchmarks.common import against, print_table
from benchmarks.guarantee_data import draws, predictions
from calibration.stats import certify_threshold, risk_coverage
from calibration.stats.inputs import Bools, Floats

DRAWS = 200
CASES = [
    ("gpt-4-turbo", 0.1, 300, 0.55),
    ("gpt-4-turbo", 0.1, 1000, 0.71),
    ("Llama-70b", 0.3, 1000, None),
    ("Yi-34b", 0.3, 1000, None),
]


def sprout(scores: Floats, correct: Bools, drawn: Bools, max_error: float) -> Bools:
    found = certify_threshold(scores[drawn], correct[drawn], max_error=max_error)
    return scores >= (found.threshold if found.certified else np.inf)


def mapie(scores: Floats, correct: Bools, drawn: Bools, max_error: float) -> Bools:
    """MAPIE's defaults, on ranks, since its grid is 0, 0.01 ... 0.99."""
    ranks = np.searchsorted(np.sort(scores), scores) / len(scores)
    controller = BinaryClassificationController(
        lambda found: np.column_stack([1 - found, found]),
        risk="precision",
        target_level=1 - max_error,
        confidence_level=0.95,
    )
    with warnings.catch_warnings(action="ignore"):  # It warns whenever nothing is valid.
        controller.calibrate(ranks[drawn], correct[drawn].astype(int))
    threshold = controller.best_predict_param
    return ranks >= (np.inf if threshold is None else threshold)


def main() -> None:
    models, rows = predictions("llm_confidence_mmlu"), []
    for model, max_error, labels, target in CASES:
        scores, correct = models[model]
        curve = risk_coverage(scores, correct)
        best = float(curve.coverage[curve.risk <= max_error].max())
        row: list[object] = [model, f"{max_error:.0%}", labels, best]
        for method in (sprout, mapie):
            coverage, broken = [], 0
            for drawn in draws(len(scores), labels, DRAWS):
                answered = method(scores, correct, drawn, max_error)
                coverage.append(answered[~drawn].mean())
                broken += (answered & ~correct).sum() > max_error * answered.sum()
            mean = float(np.mean(coverage))
            row += [against(mean, at_least=target) if target and method is sprout else mean, broken]
        rows.append(row)
    print_table(
        f"Mean certified coverage on the rows not drawn ({DRAWS} draws; uncertified counts as 0)",
        ["Model", "max_error", "Labels", "Best", "Sprout", "False", "MAPIE", "False"],
        rows,
    )


if __name__ == "__main__":
    main()
