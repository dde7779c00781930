from itertools import islice, pairwise

import numpy as np
import pytest
from scipy.stats import binom

from calibration.stats.looks import (
    RANKS,
    Allowance,
    Span,
    allowance,
    audit_look,
    latest_look,
    milestones,
    passing_thresholds,
)
from calibration.stats.objectives import ScoredRows


def test_every_test_that_a_run_could_make_fits_in_its_budget():
    sizes = [0, *(size for size, _ in islice(milestones(), 40))]
    promise = {"max_error": 0.1, "confidence_level": 0.95}
    spent = sum(
        allowance(Span(*ends), series=series, planned=planned, **promise).level * tests
        for ends in pairwise(sizes)
        for series in range(1, 30)
        for planned, tests in ((True, 1), (False, 2 * RANKS))
    )
    assert 0.0495 < spent <= 0.05


def test_audits_are_looked_at_on_milestones_and_files_only_whole():
    assert [audit_look(count) for count in (49, 50, 299)] == [None, (0, 50), (150, 200)]
    assert latest_look([40, 280, 290]) == (0, 280)
    assert latest_look([40, 280, 290, 310]) == (280, 310)


@pytest.mark.parametrize("planned", [True, False])
@pytest.mark.parametrize("errors", [8, 9])
def test_one_threshold_passes_by_the_exact_binomial_tail(planned, errors):
    rows = ScoredRows(np.full(200, 0.9), np.arange(200) >= errors)
    found = passing_thresholds(rows, Allowance(0.1, 0.002, planned))
    assert binom.cdf(8, 200, 0.1) < 0.002 < binom.cdf(9, 200, 0.1)
    assert found.tolist() == ([0.9] if errors == 8 else [])


def test_copies_give_the_search_no_further_tries():
    draw, allowed = np.random.default_rng(0), Allowance(0.1, 0.036, True)

    def certified(error):
        scores, correct = np.tile(draw.random(1000), 5), np.tile(draw.random(1000) > error, 5)
        repeats = np.arange(5000) >= 1000
        return len(passing_thresholds(ScoredRows(scores, correct), allowed, repeats=repeats)) > 0

    assert np.mean([certified(0.101) for _ in range(200)]) <= allowed.level
    assert np.mean([certified(0.04) for _ in range(20)]) >= 0.9
