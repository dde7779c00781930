import numpy as np
import pytest

from calibration.review.repeats import NEW, Rows, find_repeats

# The number of values that a row can have: round confidences, popular questions, or all distinct.
KINDS = [1, 5, 300, 2**40]


def traffic(count, values, seed):
    random = np.random.default_rng(seed)
    marks = (random.integers(values, size=count) + 1) * 0x1234567
    return Rows(marks, 1 + (random.random(count) < 0.2))


def part(rows, places):
    return Rows(rows.marks[places], rows.labels[places])


@pytest.mark.parametrize("values", KINDS)
def test_a_sliding_window_repeats_just_its_overlap(values):
    rows = traffic(600, values, seed=0)
    found = find_repeats(part(rows, slice(400)), part(rows, slice(200, 600)))
    assert found.tolist() == [*range(200, 400), *[NEW] * 200]


@pytest.mark.parametrize("values", KINDS)
def test_a_log_that_grows_at_the_top_is_known_past_corrected_labels(values):
    rows = traffic(500, values, seed=1)
    old = part(rows, np.arange(100, 500))
    rows.labels[[150, 420]] = 3 - rows.labels[[150, 420]]
    assert find_repeats(old, rows).tolist() == [*[NEW] * 100, *range(400)]


@pytest.mark.parametrize("values", KINDS[2:])
def test_rows_that_say_enough_are_known_in_any_order(values):
    rows = traffic(300, values, seed=2)
    shuffled = part(rows, np.random.default_rng(0).permutation(300))
    assert (find_repeats(part(rows, slice(200)), shuffled) != NEW).sum() == 200


@pytest.mark.parametrize("values", KINDS)
@pytest.mark.parametrize("order", [None, "marks", "labels"])
def test_separate_traffic_repeats_nothing(values, order):
    for seed in range(0, 20, 2):
        old, new = traffic(300, values, seed), traffic(250, values, seed + 1)
        if order and values > 1:
            old, new = (part(r, np.argsort(getattr(r, order), kind="stable")) for r in (old, new))
        assert (find_repeats(old, new) == NEW).all()
