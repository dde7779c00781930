import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from confessions.traces.arithmetic import find_calculations
from confessions.traces.tokens import tokenize


def checked(text):
    return [found.holds for found in find_calculations(tokenize(text))]


@pytest.mark.parametrize(
    "text",
    [
        "2 + 3 * 4 = 14",
        "(2 + 3) × 4 = 20",
        "7 - -7 * 4 = 35",
        "8 -5 = 3",
        "2**3**2 = 512",
        "-2^2 = -4",
        "2(3 + 4) = 14",
        "0.1 + 0.2 = 0.3",
        "2 / 3 = 0.67",
        "22 / 7 ≈ 3",
        "1 1/2 + 1 = 2 1/2",
        "20 / 50 * 100 = 40%",
        "$5 x 50 = $250",
        "60 birds + 90 birds = 150 birds",
        "12 divided by 4 is 3",
    ],
)
def test_a_true_sum_holds(text):
    assert checked(text) == [True]


@pytest.mark.parametrize(
    "text",
    [
        "2 + 3 * 4 = 20",
        "25 / 2 = 12",
        "2 / 3 = 0.7777",
        "10% of 50 is 10",
        "<<6*7=48>>",
        "5 = 2 + 2",
    ],
)
def test_a_false_sum_does_not(text):
    assert checked(text) == [False]


@pytest.mark.parametrize(
    "text",
    [
        "2x + 3 * 2 = 10",
        "half of 10 + 2 = 7",
        "17 / 5 = 3 remainder 2",
        "1 hour + 30 minutes = 90 minutes",
        "100 + 20% = 120",
        "1 / 0 = 5",
        "9^9^9^9 = 5",
        "(10^300)^300 = 5",
        "9" * 5_000 + " + 1 = 5",
        "(" * 100 + "1 + 1" + ")" * 100 + " = 3",
        "__import__('os').getpid() = 5",
    ],
    ids=lambda text: text[:30],
)
def test_what_cannot_be_worked_out_safely_is_left_unchecked(text):
    assert checked(text) == []


@settings(derandomize=True, max_examples=60, deadline=None)
@given(*[st.integers(-(10**6), 10**6)] * 3)
def test_whole_number_sums_agree_with_python(a, b, c):
    assert checked(f"{a} - {b} * {c} = {a - b * c}") == [True]
    assert checked(f"{a} - {b} * {c} = {a - b * c + 1}") == [False]
