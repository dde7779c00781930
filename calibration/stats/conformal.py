"""Split conformal prediction: sets of classes that hold the true one at a chosen rate.

The rate is an average over items like the labelled ones, not a promise about any one item. It
needs labelled rows that played no part in making the probabilities.

- `plain` (Sadinle et al. 2019) gives the smallest sets on average. A set may be empty.
- `adaptive` (Romano et al. 2020) gives harder items larger sets. It always keeps the top class,
  so it covers more than is asked.
- `per_class` (Vovk 2012) is `plain` for each true class apart, so rare classes are covered too.
"""

import math
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from calibration.stats.distributions import UNKNOWN, as_classes, as_distributions
from calibration.stats.inputs import Bools, Floats, FrozenModel, check_rate
from sprout_core.errors import InputError

Method = Literal["plain", "adaptive", "per_class"]
METHODS: tuple[Method, ...] = get_args(Method)

_SCRAMBLE = 1_000_003 * (math.sqrt(5) - 1) / 2


class Conformal(FrozenModel):
    method: Method
    coverage: float = Field(gt=0, lt=1)
    labels: int
    thresholds: list[float | None] = Field(
        description="The highest score let in, by class. With None the class is in every set."
    )
    note: str | None = Field(default=None, description="Why some classes are in every set.")

    def sets(self, probabilities: ArrayLike) -> Bools:
        """Which classes are in each row's set, of shape (rows, classes)."""
        table = as_distributions(probabilities)
        if table.shape[1] != len(self.thresholds):
            raise InputError(
                f"The sets were fitted on {len(self.thresholds)} classes, not {table.shape[1]}."
            )
        limits = np.array([np.inf if limit is None else limit for limit in self.thresholds])
        inside = _scores(table, self.method) <= limits
        if self.method == "adaptive":
            inside[np.arange(len(table)), table.argmax(axis=1)] = True
        return inside


def fit_conformal(
    probabilities: ArrayLike, labels: ArrayLike, *, coverage: float = 0.9, method: Method = "plain"
) -> Conformal:
    """Fit on probabilities (rows, classes) and the index of each row's true class.

    A label of -1 means that the top class was wrong and the true one is unknown. Such a row counts
    as not covered; with `per_class`, against every class that it might belong to.
    """
    check_rate(coverage, "coverage")
    if method not in METHODS:
        raise InputError(f"The method must be one of {', '.join(METHODS)}, not {method!r}.")
    table = as_distributions(probabilities)
    rows, classes = table.shape
    truth = as_classes(labels, classes, rows=rows)
    unknown = truth == UNKNOWN
    scores = np.where(unknown, np.inf, _scores(table, method)[np.arange(rows), truth])
    if method == "per_class":
        top = table.argmax(axis=1)
        pools = [scores[(truth == index) | (unknown & (top != index))] for index in range(classes)]
        thresholds = [conformal_threshold(pool, coverage) for pool in pools]
    else:
        pools, thresholds = [scores], [conformal_threshold(scores, coverage)] * classes
    unbounded = [pool for pool, limit in zip(pools, thresholds, strict=False) if limit is None]
    return Conformal(
        method=method,
        coverage=coverage,
        labels=rows,
        thresholds=thresholds,
        note=_note(unbounded, len(pools), coverage),
    )


def conformal_threshold(scores: ArrayLike, coverage: float) -> float | None:
    """The score of rank ceil((n + 1) * coverage), or None if no finite score has that rank."""
    values = np.asarray(scores, dtype=np.float64)
    rank = max(1, _ceil((len(values) + 1) * coverage))
    if rank > len(values):
        return None
    found = float(np.partition(values, rank - 1)[rank - 1])
    return found if math.isfinite(found) else None


def scores_needed(coverage: float) -> int:
    """The fewest labelled rows that can leave a class out of a set."""
    return max(1, _ceil(coverage / (1 - coverage)))


def _ceil(value: float) -> int:
    return math.ceil(round(value, 8))  # 0.9 / (1 - 0.9) is a little over 9.


def _scores(table: Floats, method: Method) -> Floats:
    if method != "adaptive":
        return 1 - table
    order = np.argsort(-table, axis=1, kind="stable")
    ranked = np.take_along_axis(table, order, axis=1)
    # The method's random draw comes from the row's own digits, so an item always gets one set.
    draw = ranked[:, :1] * _SCRAMBLE % 1
    scores = np.empty_like(table)
    np.put_along_axis(scores, order, ranked.cumsum(axis=1) - draw * ranked, axis=1)
    return scores


def _note(unbounded: list[Floats], pools: int, coverage: float) -> str | None:
    if not unbounded:
        return None
    needed, rate = scores_needed(coverage), f"{coverage * 100:g}% coverage"
    fewest = min(len(pool) for pool in unbounded)
    effect = "Every set holds all the classes"
    if pools > 1:
        effect = f"Every set holds {len(unbounded):,} of the {pools:,} classes"
    causes = []
    if fewest < needed:
        have = f"of each class, and the rarest has {fewest}" if pools > 1 else f"but has {fewest}"
        causes.append(f"{rate} needs {needed:,} labelled rows {have}")
    if any(len(pool) >= needed for pool in unbounded):
        causes.append(f"too many wrong predictions lack their true class to reach {rate}")
    return f"{effect}: {'; '.join(causes)}."
