"""Choosing a threshold by objective and testing it, for cards and projects alike."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from numpy.typing import ArrayLike

from calibration.stats.inputs import Bools, Floats, FrozenModel
from calibration.stats.thresholds import (
    Certificate,
    bound_at,
    certify_threshold,
    threshold_for_cost,
    threshold_for_coverage,
)

ObjectiveName = Literal["max_error", "coverage", "cost"]


class ScoredRows(NamedTuple):
    """Labelled rows. One that is not `eligible` is never answered; by default all are."""

    scores: Floats
    correct: Bools
    eligible: Bools | None = None

    def answered(self, threshold: float | Floats) -> Bools:
        reached = self.scores >= threshold
        return reached if self.eligible is None else reached & self.eligible


class Objective(FrozenModel):
    """What a threshold should achieve. Whatever chooses it, it is tested against `max_error`."""

    name: ObjectiveName
    max_error: float = 0.1
    confidence_level: float = 0.95
    target_coverage: float = 0.7
    error_cost: float = 10
    review_cost: float = 1


def choose_threshold(
    objective: Objective,
    training: ScoredRows,
    testing: ScoredRows,
    *,
    floor: float | None = None,
    usable: Callable[[Floats], ArrayLike] | None = None,
) -> Certificate:
    """The threshold that serves `objective`, with what the `testing` rows show of its error.

    `coverage` and `cost` choose on the `training` rows, which must be others. `max_error` needs
    none, since Learn-then-Test pays for its own search; `floor` and `usable` restrict that search,
    as in `certify_threshold`. The threshold is None if the objective is to answer nothing.
    """
    max_error, level = objective.max_error, objective.confidence_level
    scores, correct, eligible = testing
    if objective.name == "max_error":
        return certify_threshold(
            scores,
            correct,
            eligible=eligible,
            max_error=max_error,
            confidence_level=level,
            floor=floor,
            usable=usable,
        )
    threshold = threshold_from_training(objective, training)
    if threshold is None:
        return Certificate(
            certified=False,
            threshold=None,
            max_error=max_error,
            confidence_level=level,
            labels=len(scores),
            answered=0,
            errors=0,
            error_bound=None,
            reason="No threshold was found.",
        )
    return bound_at(
        scores, correct, threshold, eligible=eligible, max_error=max_error, confidence_level=level
    )


def threshold_from_training(objective: Objective, rows: ScoredRows) -> float | None:
    if objective.name == "coverage":
        return threshold_for_coverage(
            rows.scores, objective.target_coverage, eligible=rows.eligible
        )
    return threshold_for_cost(
        rows.scores,
        rows.correct,
        eligible=rows.eligible,
        error_cost=objective.error_cost,
        review_cost=objective.review_cost,
    )
