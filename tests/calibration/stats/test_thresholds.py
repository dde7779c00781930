import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import beta, binom

from calibration.stats import bound_at, certify_threshold
from calibration.stats.learn_then_test import plan
from calibration.stats.thresholds import threshold_for_cost, threshold_for_coverage
from sprout_core.errors import InputError

SCORES = np.repeat([0.9, 0.7, 0.4, 0.2], 200)
CORRECT = SCORES > 0.3


def test_it_takes_29_right_answers_to_certify():
    assert not bound_at([0.9] * 28, [1] * 28, 0.9).certified
    assert bound_at([0.9] * 29, [1] * 29, 0.9).certified
    assert not certify_threshold(np.arange(28), [1] * 28).certified
    assert certify_threshold(np.arange(29), [1] * 29).certified


def test_seven_errors_are_tested_as_seven():
    level = 1 - (binom.cdf(7, 100, 0.1) + binom.cdf(8, 100, 0.1)) / 2
    found = bound_at([1] * 100, [0] * 7 + [1] * 93, 1, confidence_level=level)
    assert (found.certified, found.errors) == (True, 7)
    assert found.error_bound == pytest.approx(beta.ppf(level, 8, 93))


def test_the_lowest_safe_level_of_tied_scores_is_certified():
    found = certify_threshold(SCORES, CORRECT)
    assert (found.certified, found.threshold, found.answered, found.errors) == (True, 0.4, 600, 0)
    assert found.error_bound == 0.1


def test_the_floor_and_the_usable_mask_limit_the_threshold():
    assert certify_threshold(SCORES, CORRECT, floor=0.5).threshold == 0.7
    assert certify_threshold(SCORES, CORRECT, usable=lambda found: found > 0.8).threshold == 0.9
    assert not certify_threshold(SCORES, CORRECT, usable=lambda found: found > 1).certified


def test_vetoed_rows_do_not_count():
    found = certify_threshold(SCORES, SCORES < 0.8, eligible=SCORES < 0.8)
    assert (found.threshold, found.answered, found.labels) == (0.2, 600, 800)


def test_a_later_start_recovers_from_errors_at_the_top():
    assert certify_threshold(-np.arange(1000), np.arange(1000) >= 30).answered == 1000


def test_an_uncertified_result_says_whether_more_labels_would_help():
    promising = [0] * 3 + [1] * 47
    found = certify_threshold([0.9] * 50, promising)
    assert (found.certified, found.threshold, found.error_bound) == (False, 0.9, None)
    copies = 1 + -(-found.labels_needed // 50)
    assert certify_threshold([0.9] * 50 * copies, promising * copies).certified
    assert copies < 8
    hopeless = certify_threshold([0.9] * 200, [0, 1] * 100)
    assert (hopeless.threshold, hopeless.labels_needed) == (None, None)
    assert certify_threshold([], []).labels_needed == 29


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.lists(st.integers(1, 300), min_size=1, max_size=30), st.floats(0.01, 0.9))
def test_a_plan_spends_exactly_its_budget_from_strict_to_loose(ties, max_error):
    shares = plan(np.cumsum(ties), max_error, 0.05)
    assert sum(shares.values()) == pytest.approx(0.05)
    assert list(shares) == sorted(shares)


@pytest.mark.parametrize("digits", [1, 12])
def test_false_certificates_are_rare_at_the_boundary(digits):
    random = np.random.default_rng(0)
    found = [
        certify_threshold(random.random(600).round(digits), random.random(600) > 0.1001).certified
        for _ in range(300)
    ]
    assert sum(found) <= 15


@pytest.mark.parametrize("option", [{"max_error": 0}, {"confidence_level": 95}, {"floor": np.nan}])
def test_impossible_options_are_refused(option):
    with pytest.raises(InputError, match=next(iter(option))):
        certify_threshold([0.5], [True], **option)


def test_coverage_counts_whole_rows_of_all_traffic():
    scores = np.arange(100)
    assert threshold_for_coverage(scores, 0.07) == 93
    assert threshold_for_coverage(scores, 0.07, eligible=scores < 50) == 43
    assert threshold_for_coverage(scores, 0.9, eligible=scores >= 50) == 50
    assert threshold_for_coverage([], 0.5) is None


@pytest.mark.parametrize(("error_cost", "expected"), [(1.5, 0.6), (5, 0.9)])
def test_dearer_errors_raise_the_threshold(error_cost, expected):
    scores, correct = [0.9, 0.8, 0.6, 0.3], [1, 0, 1, 0]
    assert threshold_for_cost(scores, correct, error_cost=error_cost, review_cost=1) == expected
    assert threshold_for_cost([0.9], [0], error_cost=error_cost, review_cost=1) is None
