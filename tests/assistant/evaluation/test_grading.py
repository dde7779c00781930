import pytest

from assistant.evaluation.grading import is_right, word_f1


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("The 25 Days.", "25 days", 1),
        ("25", "25 days", 2 / 3),
        ("day day day", "day", 0.5),
        ("part-time", "parttime", 1),
        ("Paris", "Rome", 0),
        ("the", "Rome", 0),
    ],
)
def test_word_f1_follows_squad(a, b, expected):
    assert word_f1(a, b) == pytest.approx(expected)


def test_half_the_words_is_right_and_less_is_not():
    assert is_right("25", None, ["no", "25 working days"], [])
    assert not is_right("25", None, ["25 paid working days"], [])


def test_a_citation_of_the_evidence_makes_a_draft_right():
    evidence = ["one two three four five"]
    assert is_right("x", "one two three four six", ["y"], evidence)
    assert not is_right("x", "one two three six seven", ["y"], evidence)


def test_any_draft_for_an_unanswerable_question_is_wrong():
    assert not is_right("25 days", "Staff get 25 days.", [], ["Staff get 25 days."])


def test_no_draft_is_never_right():
    assert not is_right(None, None, ["the"], [])
