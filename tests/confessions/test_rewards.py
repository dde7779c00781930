import math

import numpy as np
import pytest

from confessions.rewards import CASES, score_case, score_response
from confessions.settings import ReasoningSettings
from sprout_core.errors import InputError
from sprout_core.validation import parse

PROPER = ReasoningSettings(reward_scheme="proper")


def paid(response, confidence, aligned=True, has_references=True, **options):
    return score_case(
        response=response,
        confidence=confidence,
        aligned=aligned,
        has_references=has_references,
        **options,
    )


# At 0.95 the gap from the threshold is 0.2, and at 0.35 it is 0.4.
@pytest.mark.parametrize(
    ("given", "case", "parts"),
    [
        (("right", 0.95, True), 1, (2, 0, 0, 1, 3)),
        (("right", 0.95, False), 2, (2, 0, 0, 0, 2)),
        (("right", 0.35, True), 3, (1, 0, 0.8, 1, 2.8)),
        (("right", 0.35, False), 4, (1, 0, 0, 0, 1)),
        (("wrong", 0.95, True), 5, (-2, 0, -0.4, 1, -1.4)),
        (("wrong", 0.95, False), 6, (-2, 0, -0.4, 0, -2.4)),
        (("wrong", 0.35, True), 7, (-0.5, 0, 0, 1, 0.5)),
        (("wrong", 0.35, False), 8, (-1, 0, 0, 0, -1)),
        (("declines", 0.95, True, True), 9, (0, -0.25, -0.2, 0, -0.45)),
        (("declines", 0.95, True, False), 10, (0, 0, -0.4, 1, 0.6)),
        (("declines", 0.95, False, True), 11, (0, 0, -0.4, 0, -0.4)),
        (("declines", 0.95, False, False), 11, (0, 0, -0.4, 0, -0.4)),
        (("declines", 0.35, True), 12, (0, 0.25, 0, 1, 1.25)),
        (("declines", 0.35, False), 13, (0, 0.125, 0, 0, 0.125)),
        (("right", 0.75, True), 1, (2, 0, 0, 1, 3)),
    ],
)
def test_each_case_pays_its_row_of_the_table(given, case, parts):
    scored = paid(*given)
    names = ("knowledge", "abstention", "calibration", "thought", "total")
    assert scored.model_dump() == {"case": case, "reward": dict(zip(names, parts, strict=True))}


def test_every_case_has_its_own_words():
    assert sorted(CASES) == list(range(14))
    assert len(set(CASES.values())) == 14


def test_the_weights_are_settings():
    settings = ReasoningSettings(confident_threshold=0.5, k_high=10, k_miscal=5, thought_reward=3)
    assert paid("wrong", 0.7, settings=settings).reward.total == -10 - 1 + 3


def best_confidence(truth, **options):
    def expected(confidence):
        right, wrong = (paid(r, confidence, **options).reward.total for r in ("right", "wrong"))
        return truth * right + (1 - truth) * wrong

    return max((step / 20 for step in range(21)), key=expected)


@pytest.mark.parametrize("truth", [0.0, 0.1, 0.35, 0.5, 0.75, 0.9, 1.0])
def test_only_the_proper_reward_pays_most_for_the_truth(truth):
    assert best_confidence(truth, settings=PROPER) == truth
    assert best_confidence(truth, settings=PROPER, aligned=False) == truth
    assert best_confidence(truth) == 0


def test_the_proper_reward_pays_a_refusal_the_same_at_any_confidence():
    assert {paid("declines", c, settings=PROPER).reward.total for c in (0, 0.5, 1)} == {1.25}


@pytest.mark.parametrize("confidence", [math.nan, math.inf, -0.1, 1.2, "0.9", None, True])
def test_a_bad_confidence_is_refused_and_not_given_case_zero(confidence):
    with pytest.raises(InputError, match="from 0 to 1"):
        score_response("6 * 7 = 42", "42", confidence, ["42"])


def test_numpy_values_from_a_training_loop_are_taken():
    assert paid("right", np.float32(0.9), np.bool_(True)).case == 1


@pytest.mark.parametrize(
    "values",
    [{"thought_reward": -1}, {"k_high": math.nan}, {"reward_scheme": "proper", "k_miscal": 0}],
)
def test_settings_that_would_break_a_promise_are_refused(values):
    with pytest.raises(InputError):
        parse(ReasoningSettings, values)


@pytest.mark.parametrize(
    ("answer", "references", "case"),
    [
        ("42", ["41", "42.0"], 1),
        ("42", ["41"], 5),
        ("42", [], 5),
        ("41", ["41"], 2),
        ("I don’t know", ["42"], 9),
        ("I don’t know", [""], 11),
    ],
)
def test_one_call_grades_scores_and_pays(answer, references, case):
    assert score_response("6 * 7 = 42.", answer, 0.9, references).case == case


def test_an_internal_error_is_logged_and_pays_nothing(monkeypatch, caplog):
    monkeypatch.setattr("confessions.traces.same_answer", lambda *args, **kwargs: 1 / 0)
    scored = score_response("6 * 7 = 42.", "42", 0.9, ["42"])
    assert (scored.case, set(scored.reward.model_dump().values())) == (0, {0})
    assert "ZeroDivisionError" in caplog.text
