import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics as oracle

from calibration.stats import metrics, reliability, summarise
from calibration.stats.bands import band_cutoff
from calibration.stats.intervals import bootstrap_interval, proportion_interval, upper_bound
from calibration.stats.reliability import expected_calibration_error, reliability_bins
from sprout_core.errors import InputError

seeded = settings(derandomize=True, max_examples=40, deadline=None, database=None)
confidences = st.floats(0, 1) | st.sampled_from([0.0, 0.3, 0.9, 1.0])
labelled = st.lists(st.tuples(confidences, st.booleans()), min_size=1, max_size=40)


def test_the_ends_fall_in_the_first_and_last_bins():
    assert expected_calibration_error([0.92, 1.0], [True, False]) == pytest.approx(0.46)
    assert expected_calibration_error([0.0], [True]) == 1


@pytest.mark.parametrize(("value", "bins", "index"), [(0.3, 10, 3), (0.7, 10, 7), (0.29, 100, 29)])
def test_a_confidence_on_an_edge_opens_its_bin(value, bins, index):
    assert reliability_bins([value], [True], bins=bins)[index].count == 1


def test_an_empty_bin_is_kept_without_an_accuracy():
    bins = reliability_bins([0.1, 0.9], [False, True], bins=3)
    assert [(found.count, found.accuracy) for found in bins] == [(1, 0), (0, None), (1, 1)]


def test_equal_mass_bins_never_split_a_tie():
    tied = [0.8] * 4, [1, 1, 0, 0]
    assert len(reliability_bins(*tied, strategy="mass")) == 1
    assert expected_calibration_error(*tied, strategy="mass") == pytest.approx(0.3)
    spread = reliability_bins(np.linspace(0.5, 1, 12), [1] * 12, bins=3, strategy="mass")
    assert [found.count for found in spread] == [4, 4, 4]


def test_no_rows_leave_every_measure_undefined():
    summary = summarise([], [])
    assert expected_calibration_error([], []) is None
    assert {summary.ece, summary.brier, summary.log_loss, summary.auroc, summary.gap} == {None}


def test_two_right_answers_have_a_brier_score_but_no_auroc():
    summary = summarise([0.9, 0.9], [True, True])
    assert (summary.brier, summary.gap) == pytest.approx((0.01, -0.1))
    assert (summary.auroc, summary.brier_interval) == (None, None)
    assert "Few labels (2)" in summary.note


@pytest.mark.parametrize("bad", [math.nan, math.inf, -0.1, 1.2, None])
def test_a_bad_confidence_is_refused_by_row(bad):
    with pytest.raises(InputError, match="Row 2: confidence"):
        summarise([0.5, bad], [True, True])


@pytest.mark.parametrize("correct", [[1], [1, 2], [1, "no"], [[1, 0]]])
def test_bad_outcomes_are_refused(correct):
    with pytest.raises(InputError, match="correct"):
        summarise([0.5, 0.5], correct)


@seeded
@given(labelled)
def test_scores_agree_with_scikit_learn(rows):
    stated, right = map(np.array, zip(*rows, strict=True))
    assert metrics.brier_score(stated, right) == pytest.approx(
        oracle.brier_score_loss(right, stated, pos_label=True)
    )
    assert metrics.log_loss(stated, right) == pytest.approx(
        oracle.log_loss(right, stated, labels=[False, True])
    )
    if len(set(right)) == 2:
        assert metrics.auroc(stated, right) == pytest.approx(oracle.roc_auc_score(right, stated))


@settings(seeded, max_examples=12)
@given(labelled, st.sampled_from(["width", "mass"]))
def test_a_summary_is_strict_json_with_estimates_inside_their_intervals(rows, strategy):
    summary = summarise(*zip(*rows, strict=True), strategy=strategy)
    stored = json.dumps(summary.model_dump(mode="json"), allow_nan=False)
    assert type(summary).model_validate_json(stored) == summary
    assert summary.ece_interval.low <= summary.ece <= summary.ece_interval.high
    assert summary.ece_debiased <= summary.ece >= abs(summary.gap) - 1e-12


def test_brier_parts_match_a_worked_example():
    parts = metrics.brier_decomposition([0.2, 0.2, 0.8, 0.8], [0, 1, 1, 1])
    assert list(parts.model_dump().values()) == pytest.approx([0.19, 0.065, 0.0625, 0.1875, 0])


def test_the_risk_coverage_curve_takes_ties_together():
    curve = metrics.risk_coverage([0.9, 0.5, 0.5, 0.1], [1, 1, 0, 0])
    assert curve.coverage.tolist() == [0.25, 0.75, 1]
    assert curve.risk == pytest.approx([0, 1 / 3, 0.5])
    assert curve.area == pytest.approx(1 / 6 + 1 / 8)


def test_perfect_calibration_shows_the_noise_floor_and_is_rarely_called_miscalibrated():
    random = np.random.default_rng(0)
    stated = random.random(100)
    samples = [random.random(100) < stated for _ in range(200)]
    plain = np.mean([expected_calibration_error(stated, right) for right in samples])
    assert reliability.ece_noise_floor(stated) == pytest.approx(plain, abs=0.006)
    assert np.mean([reliability.debiased_ece(stated, right) for right in samples]) < 0.8 * plain
    assert sum(reliability.ece_exceeds(stated, right, 0) for right in samples) <= 10


def test_intervals_cover_a_known_ece_and_auroc():
    random = np.random.default_rng(1)
    ece = auroc = 0
    for _ in range(200):
        stated = random.uniform(0.2, 1, 300)
        low, high = reliability.ece_interval(stated, random.random(300) < stated - 0.15)
        ece += low <= 0.15 <= high
        right = random.random(100) < 0.8
        low, high = metrics.auroc_interval(random.normal(size=100) + right * math.sqrt(2), right)
        auroc += low <= 0.8413 <= high
    assert min(ece, auroc) >= 184


def test_a_large_gap_exceeds_the_limit_only_with_enough_labels():
    assert not reliability.ece_exceeds([0.9] * 10, [1] * 6 + [0] * 4, 0.15)
    assert reliability.ece_exceeds([0.9] * 200, [1] * 120 + [0] * 80, 0.15)


@pytest.mark.parametrize(("count", "total"), [(0, 5), (7, 100), (9, 9)])
def test_proportion_intervals_agree_with_scipy(count, total):
    expected = binomtest(count, total).proportion_ci()
    assert proportion_interval(count, total) == pytest.approx(tuple(expected))
    assert upper_bound(0, total) == pytest.approx(1 - 0.05 ** (1 / total))


def test_the_bootstrap_is_seeded_and_matches_the_normal_interval():
    values = [0, 1] * 200
    assert bootstrap_interval(np.mean, values) == pytest.approx((0.451, 0.549), abs=0.007)
    assert bootstrap_interval(np.std, values, seed=3) == bootstrap_interval(np.std, values, seed=3)


def test_kappa_agrees_with_scikit_learn_and_is_undefined_without_variety():
    first, second = list("aabbcaab"), list("abbbcaca")
    assert metrics.cohens_kappa(first, second) == pytest.approx(
        oracle.cohen_kappa_score(first, second)
    )
    assert metrics.cohens_kappa("aa", "aa") is None


def test_the_band_cutoff_pools_bins_from_the_top():
    bins = [(0.95, 7, 6), (0.85, 28, 23), (0.75, 23, 16), (0.65, 20, 11)]
    rows = [(value, row < right) for value, count, right in bins for row in range(count)]
    assert band_cutoff(*zip(*rows, strict=True)) == 0.7
    assert band_cutoff([0.95] + [0.55] * 9, [0] + [1] * 9) is None
    assert band_cutoff([0.45], [1]) == 0.4
    assert band_cutoff([], []) == 0.7
