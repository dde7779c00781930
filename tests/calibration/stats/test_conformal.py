import numpy as np
import pytest

from calibration.stats.conformal import METHODS, Conformal, conformal_threshold, fit_conformal
from sprout_core.errors import InputError


def draw(rows, seed, weights=(1, 1, 1, 1)):
    """Probabilities, and labels that follow them."""
    random = np.random.default_rng(seed)
    probabilities = random.dirichlet(weights, rows)
    return probabilities, (probabilities.cumsum(axis=1) < random.random((rows, 1))).sum(axis=1)


def test_nineteen_scores_give_the_eighteenth():
    assert conformal_threshold(range(1, 20), 0.9) == 18


def test_five_scores_give_the_full_set_and_say_that_nine_are_needed():
    fitted = fit_conformal([[0.9, 0.1]] * 5, [0] * 5)
    assert fitted.sets([[1.0, 0.0]]).tolist() == [[True, True]]
    assert "needs 9 labelled rows but has 5" in fitted.note


def test_nine_scores_are_enough():
    fitted = fit_conformal([[0.9, 0.1]] * 9, [0] * 9)
    assert fitted.sets([[0.9, 0.1]]).tolist() == [[True, False]]
    assert fitted.note is None


def test_no_rows_give_the_full_set():
    assert fit_conformal(np.empty((0, 3)), []).sets([[1, 0, 0]]).all()


def test_an_unknown_true_class_counts_as_not_covered():
    rows = [[0.2, 0.8]] * 19  # Read as an index, -1 would be the likely last class.
    assert fit_conformal(rows, [1] * 18 + [-1]).sets(rows[:1]).tolist() == [[False, True]]
    fitted = fit_conformal(rows, [1] * 17 + [-1] * 2)
    assert fitted.sets(rows[:1]).all()
    assert "lack their true class" in fitted.note


def test_an_unknown_row_counts_against_every_class_but_the_one_predicted():
    rows = [[0.9, 0.1]] * 9 + [[0.1, 0.9]] * 9 + [[0.9, 0.1]]
    fitted = fit_conformal(rows, [0] * 9 + [1] * 9 + [-1], method="per_class")
    assert fitted.thresholds == [pytest.approx(0.1), None]


@pytest.mark.parametrize(("method", "most"), [("plain", 0.92), ("adaptive", 0.93)])
def test_sets_cover_new_rows_at_the_rate_asked(method, most):
    fresh, truth = draw(20_000, 1)
    sets = fit_conformal(*draw(5000, 0), method=method).sets(fresh)
    assert 0.885 <= sets[np.arange(len(truth)), truth].mean() <= most


def test_per_class_sets_cover_a_rare_class_that_plain_sets_miss():
    fitting, (fresh, truth) = draw(20_000, 0, (8, 8, 0.5)), draw(20_000, 1, (8, 8, 0.5))
    assert fit_conformal(*fitting).sets(fresh)[truth == 2, 2].mean() < 0.3
    assert fit_conformal(*fitting, method="per_class").sets(fresh)[truth == 2, 2].mean() > 0.86


@pytest.mark.parametrize("method", METHODS)
def test_a_stored_fit_gives_a_row_the_same_set_alone_as_in_a_batch(method):
    fitted, (fresh, _) = fit_conformal(*draw(200, 0), method=method), draw(30, 1)
    loaded = Conformal.model_validate_json(fitted.model_dump_json())
    assert [loaded.sets([row])[0].tolist() for row in fresh] == fitted.sets(fresh).tolist()


@pytest.mark.parametrize(
    ("rows", "labels", "message"),
    [
        ([[0.5, 0.5], [np.nan, 1]], [0, 0], "Row 2: a probability is nan"),
        ([[0.2, 0.2]], [0], "sum is 0.4"),
        ([[0.5, 0.5]], [2], "index of a class"),
        ([[0.5, 0.5]], [0, 1], "1 rows but 2 labels"),
        ([0.5, 0.5], [0], "shape"),
    ],
)
def test_bad_rows_are_refused(rows, labels, message):
    with pytest.raises(InputError, match=message):
        fit_conformal(rows, labels)
