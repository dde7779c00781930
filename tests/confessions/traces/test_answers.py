import pytest

from confessions.traces import same_answer


@pytest.mark.parametrize(
    ("answer", "reference"),
    [
        ("4.0", "4"),
        ("The answer is 4.", "4"),
        ("I don't know why, but it is 4", "4"),
        ("12,5", "12.5"),
        ("$1,000", "1000"),
        ("50%", r"\frac{1}{2}"),
        ("25", "25 days"),
        ("two thousand three hundred and five", "2305"),
        ("A", "(A)"),
        ("The capital is Paris.", "paris"),
        ("Einstein", "Albert Einstein"),
        ("Yes, it is.", "yes"),
        ("東京", "東京"),
    ],
)
def test_the_same_value_is_the_same_answer(answer, reference):
    assert same_answer(answer, [reference])


@pytest.mark.parametrize(
    ("answer", "reference"),
    [
        ("-5", "5"),
        ("12.5", "12"),
        ("12345678901234567890", "12345678901234567891"),
        ("30 days", "25 days"),
        ("25 weeks", "25 days"),
        ("5 million", "5"),
        ("more than 5", "5"),
        ("2x", "2"),
        ("14 or 16", "14"),
        ("not Paris", "Paris"),
        ("Paris London Rome", "Paris"),
        ("New Jersey", "New York"),
        ("Gemini 11", "Apollo 11"),
        ("(A)", "(B)"),
        ("(1,2)", "1.2"),
        ("(1, 2)", "(2, 1)"),
        (") ]", "] )"),
        ("C++", "C"),
    ],
)
def test_another_value_is_not(answer, reference):
    assert not same_answer(answer, [reference])
