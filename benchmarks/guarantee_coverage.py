"""How much a certified threshold answers on real confidences, beside MAPIE's."""

import warnings
from itertools import zip_longest

import numpy as np
from mapie.risk_control import BinaryClassificationController

from benchmarks.common import against, print_table
from benchmarks.guarantee_data import allowed_at, draws, predictions
from calibration.stats import certify_threshold, risk_coverage
from calibration.stats.inputs import Bools, Floats
from calibration.stats.looks import Span, audit_look, passing_thresholds, speaks_against
from calibration.stats.objectives import ScoredRows

DRAWS = 200
CASES = [  # With the targets for one import, and for reviews.
    ("gpt-4-turbo", 0.1, 300, 0.55, None),
    ("gpt-4-turbo", 0.1, 1000, 0.70, 0.67),
    ("Llama-70b", 0.3, 1000, None, None),
    ("Yi-34b", 0.3, 1000, None, None),
]


def one_look(scores: Floats, correct: Bools, drawn: Bools, max_error: float) -> Bools:
    found = certify_threshold(scores[drawn], correct[drawn], max_error=max_error)
    return scores >= (found.threshold if found.certified else np.inf)


def imported(scores: Floats, correct: Bools, drawn: Bools, max_error: float) -> Bools:
    allowed = allowed_at(Span(0, int(drawn.sum())), max_error)
    found = passing_thresholds(ScoredRows(scores[drawn], correct[drawn]), allowed)
    return scores >= found.min(initial=np.inf)


def reviewed(scores: Floats, correct: Bools, drawn: Bools, max_error: float) -> Bools:
    """A re-fit after every 25. It keeps the lowest threshold so far that no later label refutes."""
    order = np.random.default_rng(0).permutation(np.flatnonzero(drawn))
    kept = np.inf
    for look in filter(None, dict.fromkeys(map(audit_look, range(25, len(order) + 1, 25)))):
        rows = ScoredRows(scores[order[: look.size]], correct[order[: look.size]])
        found = passing_thresholds(rows, allowed_at(look, max_error)).min(initial=np.inf)
        wrong = ~rows.correct[rows.scores >= kept]
        kept = found if speaks_against(wrong, max_error) else min(kept, found)
    return scores >= kept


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
    for model, max_error, labels, *targets in CASES:
        scores, correct = models[model]
        curve = risk_coverage(scores, correct)
        best = float(curve.coverage[curve.risk <= max_error].max())
        row: list[object] = [model, f"{max_error:.0%}", labels, best]
        for method, target in zip_longest((imported, reviewed, one_look, mapie), targets):
            coverage, broken = [], 0
            for drawn in draws(len(scores), labels, DRAWS):
                answered = method(scores, correct, drawn, max_error)
                coverage.append(answered[~drawn].mean())
                broken += (answered & ~correct).sum() > max_error * answered.sum()
            mean = float(np.mean(coverage))
            row += [against(mean, at_least=target) if target else mean, broken]
        rows.append(row)
    print_table(
        f"Mean certified coverage on the rows not drawn ({DRAWS} draws; uncertified counts as 0)",
        ["Model", "max_error", "Labels", "Best"]
        + [
            cell
            for name in ("Imported", "Reviewed", "One look", "MAPIE")
            for cell in (name, "False")
        ],
        rows,
    )


if __name__ == "__main__":
    main()
