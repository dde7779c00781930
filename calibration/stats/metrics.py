"""Scores for confidences against outcomes. A score that is undefined is None."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from calibration.stats.inputs import (
    Bools,
    Counts,
    Floats,
    FrozenModel,
    as_flags,
    as_labelled,
    as_numbers,
)
from calibration.stats.intervals import Interval, proportion_interval
from calibration.stats.reliability import Binned, Strategy
from sprout_core.errors import InputError

_EPSILON = float(np.finfo(np.float64).eps)


class Brier(FrozenModel):
    """score = reliability - resolution + uncertainty + within_bins."""

    score: float
    reliability: float
    resolution: float
    uncertainty: float
    within_bins: float = Field(description="What binning hides; 0 if each bin holds one value.")


@dataclass(frozen=True)
class RiskCoverage:
    """What `score >= threshold` answers, at each distinct score from the highest down."""

    thresholds: Floats
    answered: Counts
    errors: Counts

    @property
    def coverage(self) -> Floats:
        return self.answered / int(self.answered.max(initial=1))

    @property
    def risk(self) -> Floats:
        return self.errors / self.answered

    @property
    def area(self) -> float | None:
        """The risk averaged over coverage. Lower is better."""
        return float(np.diff(self.coverage, prepend=0) @ self.risk) if len(self.errors) else None


def risk_coverage(scores: ArrayLike, correct: ArrayLike) -> RiskCoverage:
    checked = as_numbers(scores)
    wrong = np.sort(checked[~as_flags(correct, rows=len(checked))])
    distinct, counts = np.unique(checked, return_counts=True)
    errors = len(wrong) - np.searchsorted(wrong, distinct)
    return RiskCoverage(distinct[::-1], np.cumsum(counts[::-1]), errors[::-1])


def calibration_gap(confidence: ArrayLike, correct: ArrayLike) -> float | None:
    """Mean confidence less accuracy: positive when over-confident."""
    stated, right = as_labelled(confidence, correct)
    return float(stated.mean() - right.mean()) if len(right) else None


def brier_score(confidence: ArrayLike, correct: ArrayLike) -> float | None:
    stated, right = as_labelled(confidence, correct)
    return float(np.mean((stated - right) ** 2)) if len(right) else None


def brier_decomposition(
    confidence: ArrayLike, correct: ArrayLike, *, bins: int = 10, strategy: Strategy = "width"
) -> Brier | None:
    binned = Binned.of(confidence, correct, bins, strategy)
    score = brier_score(confidence, correct)
    if score is None:
        return None
    accuracy = binned.right.sum() / binned.rows
    weight = 1 / np.maximum(binned.count, 1) / binned.rows
    reliability = weight @ (binned.expected - binned.right) ** 2
    resolution = weight @ (binned.right - accuracy * binned.count) ** 2
    uncertainty = accuracy * (1 - accuracy)
    return Brier(
        score=score,
        reliability=reliability,
        resolution=resolution,
        uncertainty=uncertainty,
        within_bins=score - reliability + resolution - uncertainty,
    )


def log_losses(confidence: Floats, correct: Bools, *, edge: float = _EPSILON) -> Floats:
    """Each row's loss in nats. A certain answer that is wrong costs -log(edge), not infinity."""
    return -np.log(np.maximum(np.where(correct, confidence, 1 - confidence), edge))


def log_loss(confidence: ArrayLike, correct: ArrayLike, *, edge: float = _EPSILON) -> float | None:
    stated, right = as_labelled(confidence, correct)
    return float(log_losses(stated, right, edge=edge).mean()) if len(right) else None


def auroc(scores: ArrayLike, correct: ArrayLike) -> float | None:
    """The chance that a right row outscores a wrong one, ties counting half. Needs one of each."""
    found = _area_and_size(risk_coverage(scores, correct))
    return found[0] if found else None


def auroc_interval(
    scores: ArrayLike, correct: ArrayLike, *, confidence_level: float = 0.95
) -> Interval | None:
    """The interval of a proportion that has the AUROC's value and its DeLong variance."""
    found = _area_and_size(risk_coverage(scores, correct))
    if found is None:
        return None
    area, size = found
    return proportion_interval(area * size, size, confidence_level=confidence_level)


def _area_and_size(curve: RiskCoverage) -> tuple[float, float] | None:
    wrong = np.diff(curve.errors, prepend=0)
    right = np.diff(curve.answered, prepend=0) - wrong
    if not wrong.any() or not right.any():
        return None
    beats = 1 - (curve.errors - wrong / 2) / wrong.sum()
    beaten_by = (np.cumsum(right) - right / 2) / right.sum()
    area = min(float(right @ beats / right.sum()), 1.0)
    variance = sum(
        count @ (placement - area) ** 2 / count.sum() / max(count.sum() - 1, 1)
        for count, placement in ((right, beats), (wrong, beaten_by))
    )
    # The rarer class sets the size when there is too little of it to show a variance.
    rarer = float(min(right.sum(), wrong.sum()))
    return area, area * (1 - area) / variance if variance > 1e-20 and rarer >= 5 else rarer


def cohens_kappa(first: Sequence[Hashable], second: Sequence[Hashable]) -> float | None:
    """Two reviewers' agreement beyond chance. None if both always gave the same one verdict."""
    if len(first) != len(second):
        raise InputError(f"There are {len(first):,} first verdicts but {len(second):,} second.")
    pairs, seconds = len(first), Counter(second)
    by_chance = sum(count * seconds[verdict] for verdict, count in Counter(first).items())
    agreed = sum(one == other for one, other in zip(first, second, strict=True))
    return (pairs * agreed - by_chance) / (pairs**2 - by_chance) if by_chance < pairs**2 else None
