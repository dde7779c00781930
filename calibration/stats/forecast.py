"""How many audit labels a series is likely to need before one of its looks passes."""

from collections.abc import Callable

import numpy as np

from calibration.stats.inputs import Floats
from calibration.stats.looks import WINDOW, Allowance, Span, audit_look, next_milestone, ranks_of
from calibration.stats.metrics import risk_coverage
from calibration.stats.objectives import ScoredRows
from sprout_core.special import betainc

MOST_LABELS = 10_000
SEARCH_SHARE = 0.3  # Of a look's budget: about what a search brings to any one threshold.
PRIOR_ERRORS = 2  # Each rate starts from the limit, with the weight of this many errors.
CAUTION = 1.0  # Standard deviations of bad luck allowed for, as the best threshold flatters.


def audits_needed(
    known: ScoredRows,
    audited: ScoredRows,
    *,
    audits: int,
    tested_share: float,
    allowed: Callable[[Span], Allowance],
    only: float | None = None,
) -> int | None:
    """The further audit labels after which a look is likely to pass; None if none is.

    Errors are expected at the rates of the `known` rows, from any source. The series has `audits`
    labels, of which `audited` are tested, as `tested_share` of the later ones will be.
    """
    assert known.eligible is not None
    thresholds = np.array([only])
    if only is None:
        curve = risk_coverage(known.scores[known.eligible], known.correct[known.eligible])
        thresholds = curve.thresholds[ranks_of(curve)]
    answered, errors = _counts(known, thresholds)
    had, had_errors = _counts(audited, thresholds)
    # A few right answers at the very top are no sign that a threshold is good.
    limit = allowed(Span(0, 0)).max_error
    rate = (errors + PRIOR_ERRORS) / (answered + PRIOR_ERRORS / limit)
    size = audits
    while (size := next_milestone(size)) <= audits + MOST_LABELS:
        look = audit_look(size)
        assert look is not None
        new = min(size - audits, WINDOW)
        kept = min(1.0, (WINDOW - new) / max(min(audits, WINDOW), 1))
        more = new * tested_share * answered / max(len(known.scores), 1)
        spread = np.sqrt(more * rate * (1 - rate) * (1 + more / (answered + 1)))
        wrong = np.floor(kept * had_errors + more * rate + CAUTION * spread)
        right = np.maximum(kept * had + more - wrong, 1e-9)
        max_error, level, planned = allowed(look)
        level *= SEARCH_SHARE if planned and only is None else 1
        if (betainc(right, wrong + 1, 1 - max_error) <= level).any():
            return size - audits
    return None


def fewest_audits(
    *, audits: int, tested_share: float, allowed: Callable[[Span], Allowance]
) -> int | None:
    """The further audit labels that it would take if every draft were answered, and right."""
    size = audits
    while (size := next_milestone(size)) <= audits + MOST_LABELS:
        look = audit_look(size)
        assert look is not None
        max_error, level, _ = allowed(look)
        if (1 - max_error) ** (min(size, WINDOW) * tested_share) <= level:
            return size - audits
    return None


def _counts(rows: ScoredRows, thresholds: Floats) -> tuple[Floats, Floats]:
    answered = (rows.scores >= thresholds[:, None]) & rows.eligible
    return answered.sum(axis=1), (answered & ~rows.correct).sum(axis=1)
