import pytest

from assistant.claims.words import content, negated_terms, plain_figures, read_words


def terms(text):
    return {word.term for word in content(read_words(text))}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("$1,200", "1200 dollars"),
        ("4.0", "four"),
        ("twenty-five", "25"),
        ("3.1 million", "3,100,000"),
        ("30%", "thirty percent"),
        ("9:00", "9"),
        ("21st", "21"),
        ("cafe\u0301", "Café"),
        ("fees [2] (Passage 3)", "fee"),
    ],
)
def test_two_spellings_give_the_same_terms(one, other):
    assert terms(one) == terms(other) != set()


@pytest.mark.parametrize(
    ("one", "other"),
    [("-5", "5"), ("12.5", "125"), ("$5", "€5"), ("3 million", "3 billion"), ("100", "1")],
)
def test_different_amounts_stay_apart(one, other):
    assert terms(one) != terms(other)


def test_a_range_holds_no_negative_number():
    assert terms("10-12") == {"10", "12"}


def test_a_capital_marks_a_name_except_where_a_sentence_opens():
    kinds = [word.kind for word in read_words("Ask Maria: Tuesday works")]
    assert kinds == ["word", "name", "word", "word"]


@pytest.mark.parametrize(
    ("text", "negated"),
    [
        ("Dogs aren’t allowed, cats sleep", {"allow"}),
        ("There is no fee", {"fee"}),
        ("No, dogs swim", set()),
        ("It is not only free", set()),
    ],
)
def test_a_negation_reaches_to_the_end_of_its_clause(text, negated):
    assert negated_terms(text, read_words(text)) == negated


def test_amounts_are_spelled_one_way_for_the_model():
    assert plain_figures("Pay $1,200.00, or 5%.") == "Pay 1200 dollars, or 5 percent."
