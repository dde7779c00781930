import numpy as np
import pytest
from scipy.stats import chi2_contingency, fisher_exact

from calibration.stats import first_alarm
from calibration.stats.drift import compare_categories, compare_numbers, compare_slices, holm
from calibration.stats.revocation import worst_stretch


@pytest.mark.parametrize("max_error", [0.01, 0.1, 0.6])
def test_the_alarm_matches_the_plain_recursion(max_error):
    rates = np.repeat([max_error / 2, max_error + 0.3], 400)
    wrong = np.random.default_rng(0).random(800) < rates
    odds = np.array([1.5, 2.5, 4, 8]) * max_error / (1 - max_error)
    worse, sums, means = odds / (1 + odds), np.zeros(4), []
    for error in wrong:
        sums = (sums + 1) * (worse / max_error if error else (1 - worse) / (1 - max_error))
        means.append(sums.mean())
    expected = next(index for index, mean in enumerate(means) if mean >= 100_000)
    assert first_alarm(wrong, max_error=max_error) == expected > 400


def test_a_long_good_run_banks_no_credit():
    fresh = first_alarm([True] * 50, max_error=0.1)
    assert first_alarm([False] * 5000 + [True] * 50, max_error=0.1) <= 5000 + fresh


def test_a_kept_promise_rarely_alarms():
    runs = np.random.default_rng(0).random((100, 5000)) < 0.1
    assert sum(first_alarm(run, max_error=0.1) is not None for run in runs) <= 5
    assert first_alarm([], max_error=0.1) is None


def test_drift_must_be_both_large_and_significant():
    values = np.linspace(0, 1, 20_000)
    slight = compare_numbers(values, values + 0.03)
    assert slight.effect == pytest.approx(0.03, abs=1e-3)
    assert slight.p_value < 0.01
    assert not slight.matters()
    assert not compare_numbers([1], [3]).matters()
    assert compare_numbers(values[::100], values[::100] + 0.3).matters()
    assert compare_numbers([], [1]) is None


def test_categories_are_compared_by_values_or_counts():
    shift = compare_categories({"a": 80, "b": 20, "c": 0}, ["a"] * 50 + ["b"] * 50)
    assert shift.effect == pytest.approx(0.3)
    assert shift.p_value == pytest.approx(chi2_contingency([[80, 20], [50, 50]], False).pvalue)
    assert compare_categories("aaa", "aa").p_value == 1
    assert compare_categories("", "a") is None


def test_one_rare_value_in_a_small_sample_is_not_drift():
    assert compare_categories({"a": 990, "b": 10}, {"b": 1}).p_value == pytest.approx(11 / 1001)


def test_holm_matches_a_worked_example():
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_only_a_slice_with_enough_evidence_is_far_worse():
    slices = {"es": (30, 100), "tiny": (1, 2), "all": (100, 1000)}
    spanish, tiny = compare_slices(slices, errors=100, labels=1000)
    expected = fisher_exact([[30, 70], [70, 830]], alternative="greater").pvalue
    assert spanish.p_value == pytest.approx(2 * expected)
    assert (spanish.far_worse, tiny.far_worse) == (True, False)


def test_the_worst_stretch_leaves_out_the_good_record_before_it():
    record = ([True] + [False] * 49) * 10
    assert worst_stretch(record + [True, True, False] * 5 + [True], max_error=0.1) == (11, 16)
