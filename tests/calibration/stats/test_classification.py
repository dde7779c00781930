import numpy as np
import pytest
from sklearn.metrics import f1_score

from calibration.stats.classification import class_brier, class_log_loss, summarise_classes


def test_it_counts_each_class():
    summary = summarise_classes(list("aaab"), list("aabb"), classes=["b", "unused"])
    assert summary.labels == ["b", "unused", "a"]
    assert summary.confusion_matrix == [[1, 0, 0], [0, 0, 0], [1, 0, 2]]
    assert summary.accuracy == 0.75
    assert summary.macro_f1 == pytest.approx((2 / 3 + 4 / 5) / 2)
    _, unused, a = summary.per_class
    assert (unused.error, unused.f1, unused.error_interval) == (None, None, None)
    assert (a.error, a.precision, a.mistaken_for) == (pytest.approx(1 / 3), 1, "b")
    assert a.error_interval == pytest.approx((0.0084, 0.9057), abs=1e-4)


def test_macro_f1_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    true, predicted = random.choice(list("abcd"), 60), random.choice(list("bcde"), 60)
    assert summarise_classes(true.tolist(), predicted.tolist()).macro_f1 == pytest.approx(
        f1_score(true, predicted, average="macro")
    )


def test_an_unknown_true_class_is_wrong_and_outside_the_matrix():
    summary = summarise_classes(["a", None], ["a", "a"])
    assert (summary.accuracy, summary.unknown, summary.confusion_matrix) == (0.5, 1, [[1]])
    assert summary.per_class[0].precision == 0.5


def test_no_rows_leave_the_measures_undefined():
    summary = summarise_classes([], [])
    assert (summary.accuracy, summary.macro_f1) == (None, None)


def test_brier_sums_over_the_classes():
    assert class_brier([[0.7, 0.2, 0.1], [1, 0, 0]], [0, 1]) == pytest.approx((0.14 + 2) / 2)
    assert class_log_loss([[0.5, 0.5]], [1]) == pytest.approx(np.log(2))
