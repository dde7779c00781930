import json
import math
import subprocess
import sys

import numpy as np
import pytest
from scipy.special import expit, logit, softmax
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression

from calibration.stats import choose_calibrator, fit_logistic, fit_scores, fitting, load_calibrator
from calibration.stats.calibrators import RetrievalScorer, Weakest
from calibration.stats.evidence import Columns
from calibration.stats.multiclass import fit_class_temperature, scale_probabilities
from calibration.stats.selection import cross_predict
from sprout_core.errors import InputError

STATED = Weakest(signals=["stated"])


def sample(size, seed=0):
    """Over-confident stated values, and a second signal that a third of the rows lack."""
    random = np.random.default_rng(seed)
    odds, support = random.normal(1, 2, size), random.normal(size=size)
    rows = [{"stated": expit(a), "support": b} for a, b in zip(odds, support, strict=True)]
    for row in rows[::3]:
        del row["support"]
    return rows, random.random(size) < expit(odds / 2 + 1.5 * support)


def test_the_weakest_present_signal_is_the_confidence():
    rows = [{"a": 0.9, "b": 0.4}, {"a": 0.9}, {"b": 0.0}, {"other": 0.1}]
    assert Weakest(signals=["a", "b"]).predict(rows).tolist() == [0.4, 0.9, 0.0, 0.5]


@pytest.mark.parametrize("bad", [math.nan, math.inf, -0.1, 1.2, None])
def test_a_bad_signal_is_refused_by_row(bad):
    with pytest.raises(InputError, match="Row 2001: stated"):
        STATED.predict([{"stated": 0.5}] * 2000 + [{"stated": bad}])


def test_the_retrieval_scorer_caps_the_margin_and_the_total():
    rows = [{"best_cosine": 0.3, "cosine_margin": 0.9}, {"best_cosine": 1, "cosine_margin": 1}]
    assert RetrievalScorer().predict(rows) == pytest.approx([0.515, 1])


@pytest.mark.parametrize("fit", [*fitting.MONOTONE.values(), fitting.logistic])
@pytest.mark.parametrize("nested", [False, True])
def test_a_fit_survives_json_ignores_batching_and_explains_itself(fit, nested):
    rows, correct = sample(200)
    fitted = fit(Columns.of(rows), correct, fit_logistic(rows, correct) if nested else STATED)
    loaded = load_calibrator(json.loads(json.dumps(fitted.model_dump(mode="json"))))
    rows = [*rows[:20], {}, {"stated": 1.0, "support": 1e300}, {"stated": 0.0, "support": -1e300}]
    batch = fitted.predict(rows)
    assert batch.tolist() == [loaded.predict([row])[0] for row in rows]
    assert 0 < batch.min() < batch.max() < 1
    for row, confidence in zip(rows, batch, strict=True):
        parts = loaded.explain(row)
        total = sum(part.contribution for part in parts)
        assert (expit(total) if parts[0].unit == "log_odds" else total) == pytest.approx(confidence)


def test_a_signals_part_is_its_standardised_value_times_its_weight():
    term = {"signal": "x", "low": 0, "high": 9, "mean": 1, "scale": 2, "weight": 3}
    fit = load_calibrator({"method": "logistic", "intercept": -1, "terms": [term]})
    assert [part.contribution for part in fit.explain({"x": 2})] == pytest.approx([-1, 1.5])


@pytest.mark.parametrize("stored", [{}, {"method": "pickle"}, {"method": "weakest", "signals": []}])
def test_a_broken_calibrator_is_refused(stored):
    with pytest.raises(InputError, match="Not a calibrator"):
        load_calibrator(stored)


def test_isotonic_is_level_beyond_its_data():
    at_end, beyond = fit_scores([0.2, 0.6], [0, 1], method="isotonic").predict_scores([0.6, 0.9])
    assert beyond == at_end > 0.5


def test_isotonic_agrees_with_scikit_learn_on_well_filled_levels():
    random = np.random.default_rng(0)
    stated = random.choice([0.2, 0.5, 0.9], 3000)
    correct = random.random(3000) < stated**2
    expected = IsotonicRegression().fit(stated, correct).predict(stated)
    found = fit_scores(stated, correct, method="isotonic").predict_scores(stated)
    assert found == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize("method", ["temperature", "platt", "isotonic"])
def test_fits_do_not_jump_to_certainty_or_reverse_the_order(method):
    assert fit_scores([0.9, 0.9], [1, 1], method=method).predict_scores([0.9])[0] < 0.96
    backwards = fit_scores([0.1, 0.9] * 99, [1, 0] * 99, method=method)
    assert (np.diff(backwards.predict_scores(np.linspace(0, 1, 11))) >= 0).all()


def test_temperature_and_platt_recover_known_distortions():
    random = np.random.default_rng(0)
    odds, luck = random.normal(0, 2, 20_000), random.random(20_000)
    softened = fit_scores(expit(odds), luck < expit(odds / 2), method="temperature")
    line = fit_scores(expit(odds), luck < expit(odds / 2 - 1))
    assert (softened.temperature, line.slope, line.intercept) == pytest.approx(
        (2, 0.5, -1), abs=0.1
    )


def test_weighted_logistic_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    table, weights = random.uniform(-3, 3, (500, 2)), random.uniform(0.5, 2, 500)
    correct = random.random(500) < expit(table @ [1, -0.5])
    rows = [{"a": a, "b": b} for a, b in table]
    standard = (table - table.mean(axis=0)) / table.std(axis=0)
    oracle = LogisticRegression(C=0.2).fit(standard, correct, sample_weight=weights)
    found = fit_logistic(rows, correct, weights=weights, penalty=5).predict(rows)
    assert found == pytest.approx(oracle.predict_proba(standard)[:, 1], abs=1e-3)


def test_an_absent_signal_is_not_taken_for_zero():
    fit = fit_logistic([{"x": 0.0}, {"x": 5.0}, {}] * 100, [0, 1, 1] * 100)
    at_zero, absent = fit.predict([{"x": 0.0}, {}])
    assert at_zero < 0.1 < 0.9 < absent


@pytest.mark.parametrize("labels", [0, 2, 29])
def test_the_default_stays_while_labels_are_few(labels):
    selection = choose_calibrator([{"stated": 0.9}] * labels, [True] * labels, default=STATED)
    assert (selection.calibrator, selection.labels) == (STATED, labels)


def test_a_signal_that_the_default_ignores_is_learned():
    rows, correct = sample(600)
    selection = choose_calibrator(rows, correct, default=STATED)
    assert selection.calibrator.signals == ["stated", "support"]
    held_out = cross_predict(rows, correct, default=STATED, method=selection.method)
    loss = -np.log(np.where(correct, held_out, 1 - held_out)).mean()
    assert min(found.log_loss for found in selection.candidates) == pytest.approx(loss)


def test_a_row_cannot_sway_its_own_cross_prediction():
    rows, correct = sample(60)
    before = cross_predict(rows, correct, default=STATED, method="platt")
    correct[0] = not correct[0]
    after = cross_predict(rows, correct, default=STATED, method="platt")
    assert before[0] == after[0]
    assert (before != after).sum() == 48


def test_a_lone_signal_gets_only_monotone_candidates():
    selection = choose_calibrator([{"stated": 0.99}] * 100, [0, 1] * 50, default=STATED)
    methods = {found.method for found in selection.candidates}
    assert methods == {"default", "temperature", "platt", "isotonic"}
    assert selection.calibrator.predict_scores([0.99]) == pytest.approx([0.5], abs=0.05)


def test_a_retrieval_scorer_has_its_three_constants_refitted():
    random = np.random.default_rng(0)
    best, margin = random.uniform(0.2, 0.75, 8000), random.uniform(0, 0.3, 8000)
    correct = random.random(8000) < expit(10 * (best - 0.6)) + 0.4 * margin
    rows = [{"best_cosine": a, "cosine_margin": b} for a, b in zip(best, margin, strict=True)]
    fit = choose_calibrator(rows, correct, default=RetrievalScorer()).calibrator
    assert (fit.steepness, fit.midpoint, fit.margin_bonus) == pytest.approx((10, 0.6, 0.4), rel=0.2)


def test_temperature_keeps_certain_probabilities_finite():
    scaled = scale_probabilities([1, 0], 2)
    assert scaled.sum() == pytest.approx(1)
    assert scaled[0] > scaled[1] > 0
    assert logit(scale_probabilities([[0.9, 0.1]], 2)[0, 0]) == pytest.approx(math.log(3))


def test_a_class_temperature_is_recovered():
    random = np.random.default_rng(0)
    logits = random.normal(0, 1.5, (5000, 4))
    labels = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    assert fit_class_temperature(softmax(2 * logits, axis=1), labels) == pytest.approx(2, abs=0.1)
    with pytest.raises(InputError, match="Row 1: the label is 2"):
        fit_class_temperature([[0.5, 0.5]], [2])


def test_predicting_imports_no_slow_library():
    code = (
        "import sys, calibration.stats as stats;"
        "stats.load_calibrator({'method': 'retrieval'}).predict([{'best_cosine': 0.5}]);"
        "print({'sklearn', 'scipy.stats', 'scipy.optimize', 'django'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_fit_learned_from_one_signal_leaves_the_others_at_their_word():
    rows, correct = [{"stated": 0.95}] * 300, [True, True, False] * 100
    default = Weakest(signals=["stated", "support"])
    fit = choose_calibrator(rows, correct, default=default).calibrator
    fit = load_calibrator(fit.model_dump(mode="json"))
    asked = [{"stated": 0.95}, {"support": 0.95}, {"stated": 0.95, "support": 0.4}]
    assert fit.predict(asked) == pytest.approx([2 / 3, 0.95, 0.4], abs=0.02)
    assert [part.contribution for part in fit.explain(asked[2])] == [0, 0, 0.4]
