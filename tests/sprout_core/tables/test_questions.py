import pytest

from sprout_core.errors import InputError, LimitError
from sprout_core.tables import read_questions


def test_a_question_row(write):
    path = write(
        '{"id": 7, "question": " Fee? ", "answers": [5, ""], "evidence": "It is 5.",'
        ' "tags": {"team": "ops"}, "doc": "a.txt", "language": "en", "subject": "user-1"}'
    )
    (row,) = read_questions(path, need_answers=True).rows
    assert (row.question, row.answers, row.evidence) == ("Fee?", ["5"], ["It is 5."])
    assert row.tags == {"team": "ops", "doc": "a.txt"}
    assert (row.language, row.subject, row.external_id) == ("en", "user-1", "7")


def test_a_blank_answer_cell_is_unanswerable(write):
    rows = read_questions(write("Question,Answer\nFee?,5\nPets?,\n"), need_answers=True).rows
    assert [row.answers for row in rows] == [["5"], []]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("question,reply\nFee?,5", "no answers or answer column"),
        ('{"question": "a", "answers": []}\n{"question": "b"}', "row 2: answers is missing"),
        ("question,answers\n,5", "row 2: The question is missing"),
        ("Fee?\nPets?", "no question and answers columns"),
    ],
)
def test_missing_parts_are_refused(write, text, message):
    with pytest.raises(InputError, match=message):
        read_questions(write(text, "questions.txt"), need_answers=True)


@pytest.mark.parametrize("header", ["", "question\n"])
def test_a_text_file_holds_one_question_a_line(write, header):
    path = write(f"{header}Hello, what is the fee?\n\nPets?\n", "questions.txt")
    rows = read_questions(path, need_answers=False).rows
    assert [row.question for row in rows] == ["Hello, what is the fee?", "Pets?"]


def test_a_long_question_names_its_row_and_the_limit(write):
    with pytest.raises(LimitError, match=r"row 3.*SPROUT_MAX_QUESTION_CHARS"):
        read_questions(write(f"question\n{'a' * 2000}\n{'a' * 2001}"), need_answers=False)
