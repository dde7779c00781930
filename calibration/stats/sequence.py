"""Learn-then-Test: which thresholds to try, in what order, and with what share of the budget.

docs/statistics.md gives the argument for why this keeps the promise, and what it assumes.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr

from calibration.stats.inputs import Counts, Floats
from calibration.stats.metrics import RiskCoverage

STEPS = 25
STARTS = {0.1: 0.2, 0.2: 0.2, 0.4: 0.2, 0.6: 0.2, 0.8: 0.2}


def p_values(errors: ArrayLike, answered: ArrayLike, max_error: float) -> Floats:
    """The chance of so few errors if the error rate were `max_error`."""
    return np.asarray(bdtr(errors, answered, max_error))


def fewest_answers(max_error: float, budget: float) -> int:
    """How many answers, none of them wrong, it takes to pass a test at level `budget`."""
    return math.ceil(math.log(budget) / math.log1p(-max_error))


def plan(answered: Counts, max_error: float, budget: float) -> dict[int, float]:
    """The points of the curve to test, strictest first, each with the budget that starts there.

    It sees how many rows each threshold answers, and never their labels.
    """
    rows = int(answered.max(initial=0))
    shares: dict[int, float] = {}
    waiting = released = 0.0
    for step in range(1, STEPS + 1):
        fresh = budget * sum(w for at, w in STARTS.items() if math.ceil(at * STEPS) == step)
        waiting, released = waiting + fresh, released + fresh
        # A quantile that falls among tied scores moves up, to leave them all out.
        point = int(np.searchsorted(answered, rows * step // STEPS, side="right")) - 1
        if point >= 0 and released and answered[point] >= fewest_answers(max_error, released):
            shares[point] = shares.get(point, 0.0) + waiting
            waiting = 0.0
    return shares


def passing(curve: RiskCoverage, max_error: float, budget: float) -> Counts:
    """The points of the curve that pass. With probability 1 - budget, all are within max_error."""
    tails = p_values(curve.errors, curve.answered, max_error)
    passed, level = [], 0.0
    for point, share in plan(curve.answered, max_error, budget).items():
        level += share
        if level > 0 and tails[point] <= level:
            passed.append(point)
        else:
            level = 0.0
    return np.array(passed, dtype=np.intp)
