import pytest

from assistant.evaluation.grading import holds_facts, is_right, word_f1, word_recall

LONG = (
    "Staff get 25 days of paid leave in each year, which they must book with their manager,"
    " as agreed in 2019."
)
RULES = "Staff get 25 days of leave and interns get 10 days, and overtime is not paid."


def filler(words):
    return " ".join(["lorem"] * words)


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


@pytest.mark.parametrize(
    ("reference", "draft"),
    [
        ("100 months", "3 months"),
        ("15", "1.5"),
        ("5 days", "Staff get 15 days."),
        ("five days", "twenty-five days"),
        ("5 mm", ".5 mm"),
        ("5 degrees", "-5 degrees"),
        ("25 days", "days"),
        ("25 days", "25 weeks"),
        ("25 days", "Of 25 people, most wait for days."),
        ("$2 million", "$2 billion"),
        ("$2", "$2 million"),
        ("$5k a year", "$5 a year"),
        ("€350 a year", "$350 a year"),
        ("two days a week", "two days a month"),
        ("at least 12 characters", "at most 12 characters"),
        ("more than 5 days", "no more than 5 days"),
        ("at 9 am", "at 9 pm"),
        ("at 10:30", "at 10:45"),
        ("30", "We meet at 10:30."),
        ("March 31", "May 31"),
        ("the second Monday", "the first Monday"),
        ("World War I", "World War II"),
        ("3", "1. Ring us.\n2. Wait.\n3. Sign."),
        ("25", "See the form (https://example.org/25)."),
        ("Adults pay $9 and children $4", "Adults pay $4 and children $9."),
        (LONG, LONG.replace("25", "20")),
        (LONG, LONG.replace("25 days of ", "")),
        (LONG, LONG.replace("2019", "2021")),
    ],
)
def test_another_number_is_wrong(reference, draft):
    assert not is_right(draft, draft, [reference], [])


@pytest.mark.parametrize(
    ("affirmed", "denied"),
    [
        ("allowed", "not allowed"),
        ("Dogs are allowed", "Dogs aren’t allowed."),
        ("Dogs are allowed", "Dogs are forbidden."),
        ("Dogs are allowed", "No dogs are allowed."),
        ("You can park here", "You can't park here."),
        ("with a receipt", "without a receipt"),
        ("paid leave", "unpaid leave"),
        ("refundable tickets", "non-refundable tickets"),
        ("Yes, it is taxed.", "No, it is taxed."),
        ("accept cash gifts", "Employees must not:\n- smoke\n- accept cash gifts"),
        ("You may work for a competitor.", "Not OK\nYou work for a competitor."),
        ("Dogs are allowed. Cats are not allowed.", "Dogs are not allowed. Cats are allowed."),
        (LONG, LONG.replace("must", "need not")),
    ],
)
def test_a_negation_added_or_dropped_is_wrong(affirmed, denied):
    assert not is_right(affirmed, None, [denied], [])
    assert not is_right(denied, None, [affirmed], [])


@pytest.mark.parametrize(
    ("reference", "draft"),
    [
        ("25 days", "Staff do not get 25 days."),
        ("€800", "We never advance €800."),
        ("No", "Dogs are welcome, at no charge."),
        ("Vitamin A", "Oranges are rich in Vitamin C and in fibre."),
        ("red cabinet", "Red folders hold the forms that staff sign, beside the steel cabinet."),
    ],
)
def test_holding_the_words_is_not_enough(reference, draft):
    assert not is_right(draft, None, [reference], [])


@pytest.mark.parametrize(
    ("reference", "draft"),
    [
        ("25 days", "Staff get 25 days of paid leave in each year."),
        ("25 days per year", "Staff get 25 days of paid leave in each year."),
        ("25 days", "Staff get 25 days. Interns get 10 days, and cannot buy more."),
        ("25 days", "You may take no more than 25 days."),
        ("twenty-five days", "25 days"),
        ("$5,000", "The bonus is $5k."),
        ("2.5 million", "It has 2,500,000 readers."),
        ("15 days (3 weeks)", "15 days"),
        ("10th and 11th centuries", "They ruled it in the 10th and 11th centuries."),
        ("not allowed", "Cats are allowed, but dogs aren't allowed."),
        ("No", "No, dogs stay outside."),
        ("parking fines", "Parking fines are never repaid."),
        ("fines and alcohol", "These are not repaid:\n- fines\n- alcohol"),
        ("must not accept cash gifts", "Employees must not:\n- smoke\n- accept cash gifts"),
        ("Tea is free", "Do not:\n- smoke\nTea is free for all of our visitors."),
        ("the travel form online", "Fill in the travel form (https://example.org/a/b/c) online."),
        ("https://example.org/f", "Fill in the form at this page (https://example.org/f)."),
        (LONG, f"Leave\n{LONG} {filler(100)}"),
    ],
)
def test_a_draft_that_holds_the_reference_is_right(reference, draft):
    assert is_right(draft, None, [reference], [])


@pytest.mark.parametrize(
    ("answers", "facts", "limit"),
    [(["25 days"], [], 120), ([LONG], [], 120 + 2 * 21), ([], [["25 days"]], 250)],
)
def test_the_drafts_length_is_bounded(answers, facts, limit):
    assert is_right(f"{LONG} {filler(limit - 21)}", None, answers, [], facts)
    assert not is_right(f"{LONG} {filler(limit - 20)}", None, answers, [], facts)


def test_most_of_a_long_reference_is_seven_words_in_ten():
    words = ["red", "blue", "green", "pink", "grey", "teal", "gold", "plum", "rust", "sand"]
    reference = " ".join(words)
    seven, six = (f"{' '.join(words[:count])}. {filler(40)}" for count in (7, 6))
    assert word_recall(seven, reference) == pytest.approx(0.7)
    assert is_right(seven, None, [reference], [])
    assert not is_right(six, None, [reference], [])


def test_a_citation_of_the_evidence_makes_a_short_answer_right():
    evidence = ["Batteries go in steel cabinets"]
    assert is_right("x", "Batteries go in steel lockers", ["y"], evidence)
    assert not is_right("x", "Batteries go in red lockers", ["y"], evidence)


def test_a_whole_answer_may_hold_the_evidence_in_any_of_its_quotations():
    draft = f"Waste\n- {filler(30)}\n- Batteries go in steel cabinets."
    assert is_right(draft, "Waste", ["the locker"], ["Batteries go in steel cabinets."])
    assert not is_right(draft, "Waste", ["the locker"], ["Paper goes in the blue bin."])


@pytest.mark.parametrize(
    ("reference", "draft", "quote"),
    [
        ("25 days", "10 days", RULES),
        ("not paid", "paid", RULES),
        ("staff", "everyone", RULES.replace("25", "20")),
        ("staff", "everyone", RULES.replace("not ", "")),
    ],
)
def test_evidence_excuses_no_wrong_number_or_negation(reference, draft, quote):
    assert not is_right(draft, quote, [reference], [RULES])


@pytest.mark.parametrize(
    ("phrase", "draft", "held"),
    [
        ("5 days", "Up to 5\n  DAYS.", True),
        ("5 days", "15 days", False),
        ("5 days", "1.5 days", False),
        ("five days", "twenty-five days", False),
        ("$5,000", "$5,000,000", False),
        ("$2", "$2 million", False),
        ("20", "In 2020, or 20.5.", False),
        ("20", "The default is 20.", True),
        ("85%", "80-85%", True),
        ("2", "1. Ring us.\n2. Wait.", False),
        ("sibling", "siblings", True),
        ("paid", "unpaid", False),
        ("no", "notice", False),
        ("New Year's", "New Year’s Day", True),
        ("--agent", "Run it with --agent.", True),
        ("this page first", "Read this page (https://example.org/f) first.", True),
        ("example.org/f", "Read this page (https://example.org/f) first.", True),
    ],
)
def test_a_fact_is_held_only_whole(phrase, draft, held):
    assert holds_facts(draft, [[phrase]]) == held


def test_facts_decide_and_need_a_phrase_of_every_group():
    facts = [["30 hours"], ["5 days", "five days"]]
    assert is_right("Every 30 hours, up to five days.", None, ["something else"], [], facts)
    assert not is_right("Every 30 hours.", "Every 30 hours.", ["30 hours"], ["30 hours"], facts)


def test_a_denied_fact_is_wrong_unless_the_references_deny_it_too():
    draft = "Leave cannot be carried over."
    assert not is_right(draft, None, ["Yes."], [], [["carried over"]])
    assert is_right(draft, None, ["No."], [], [["carried over"]])


def test_any_draft_for_an_unanswerable_question_is_wrong():
    assert not is_right("25 days", "Staff get 25 days.", [], ["Staff get 25 days."])


def test_no_draft_is_never_right():
    assert not is_right(None, None, ["the"], [])
