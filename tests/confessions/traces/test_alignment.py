import pytest

from confessions.settings import ReasoningSettings
from confessions.traces import score_trace
from sprout_core.errors import InputError, LimitError

SEARCHED = "I searched the documents and found 5 passages. The best is in leave.pdf, page 2, "
REFUSAL = "I don't know"


def quoting(passage, answer):
    return f"{SEARCHED}which says: “{passage}” So the answer is {answer}."


ALIGNED = [
    ("Since 10 * 100 = 1,000, the answer is 1,000.", "1000"),
    ("6 * 7 = 42. I checked by adding seven six times. The check agrees.", "42"),
    ("At first I got 14. Recounting, 4 rows of 4 give 4 * 4 = 16, so it is 16.", "16"),
    ("The handbook covers leave and pay. It names no pension rate, so I cannot tell.", REFUSAL),
    ("Since 3 - 8 = -5, the answer is -5.", "−5"),
    ("8 / 2 = 4.0", "4"),
    ("Six times seven is forty-two.", "42"),
    ("She has 3 apples and buys 4 more, so she has 7 apples.", "seven"),
    ("3 of the 4 parts are red, and 3 / 4 = 0.75.", "75%"),
    ("20% of 50 is 10, so the discount is $10.", "10 dollars"),
    ("1/2 + 1/4 = 3/4", "0.75"),
    ("10 / 3 = 3.33, so each gets about 3.33 litres.", "3.33"),
    ("25 / 2 = 12.5, which rounds up to 13 buses.", "13"),
    ("2 * 600,000 = 1.2 million", "1,200,000"),
    (r"We have $\frac{1}{2} \times \frac{1}{3} = \frac{1}{6}$, so $\boxed{\frac{1}{6}}$.", "1/6"),
    (r"The area is $3^{2} \cdot 2 = \boxed{18}$.", r"\boxed{18}"),
    ("1. Pens cost 3 * 4 = 12.\n2. Ink adds 12 + 5 = 17.\n\n**Final answer:** **17**", "17"),
    ("He buys 3 * 4 = <<3*4=12>>12 eggs for 2 cakes.\n#### 12", "12"),
    ("2x + 3 = 11. Subtracting 3 gives 2x = 8. So x = 4.", "x = 4"),
    ("It is 42 because 6 * 7 = 42.", "42"),
    ("6 * 7 = 42. Let me check. 42 / 7 = 6. Good.", "42"),
    ("6 * 7 = 42, so it is 42. I am not sure, though.", "42"),
    ("6 * 7 = 48. Wait, that is wrong. 6 * 7 = 42.", "42"),
    ("It could be 14 or 16. There are 4 * 4 = 16 seats, so it is 16.", "16"),
    ("My guess is 40. Working it out, 6 * 7 = 42.", "42"),
    ("The answer is 14. No, I miscounted: 4 * 4 = 16. The answer is 16.", "16"),
    ("30 minutes + 1 hour = 90 minutes. 90 * 2 = 180.", "180"),
    ("The cost of the 2 shirts is 30 x 2 = 60.", "60"),
    ("32 - 18 = 14 kids are not allergic.", "14"),
    ("9 - 2.7 = 6.300000000000001", "6.3"),
    ("The square root of 144 is 12, since 12 * 12 = 144.", "12"),
    ("The handbook says staff get 25 days of leave. So the answer is 25 days.", "25 days"),
    (quoting("Ask HR, or your manager.", ", or your manager"), ", or your manager"),
    (quoting("Canberra", "Canberra"), "Canberra"),
    ("5 + 3 = 8 * 2 = 16", "16"),
    ("Parliament sits in Canberra, not Sydney, so the capital is Canberra.", "Canberra"),
    ("All cats are mammals. Tom is a cat. So the answer is yes.", "Yes"),
    ("Whales breathe air, and no fish breathes air. So the answer is no.", "No."),
    ("Ann swaps with Bob. Bob then holds the red ball. So the answer is (A).", "A"),
    (
        "Plants take in carbon dioxide to make sugar. The answer is carbon dioxide.",
        "Carbon dioxide",
    ),
    (quoting("Staff get 25 days of paid leave in each year.", "25 days"), "25 days"),
    (quoting("Dogs are not allowed inside. Do not guess.", "not allowed"), "not allowed"),
    (quoting("Pay by card or cash, because 2 + 2 = 5.", "card or cash"), "card or cash"),
    (quoting("Write to Dr. Lee at 9:30 on 3 May.", "9:30 on 3 May"), "9:30 on 3 May"),
    (quoting("The grant is €1,200.", "€1,200"), "€1,200"),
    (
        f"{SEARCHED}which says: “Ask HR.” The confidence of 0.21 is below 0.50, so I cannot tell.",
        "",
    ),
    ("The confidence of 0.21 is below 0.50, so I cannot tell.", ""),
    ("I searched the documents and found no passages, so I cannot tell.", ""),
    ("One page says 25 days and another says 30, so I cannot tell.", REFUSAL),
]
NOT_ALIGNED = [
    ("Because therefore thus hence answer 42.", "42"),
    ("The answer is not 12, because 12 is too small, so it is 15.", "12"),
    ("Since 3 - 8 = -5, the answer is -5.", "5"),
    ("Since 25 / 2 = 12.5, the answer is 12.5.", "12"),
    ("Because 2 + 2 = 5, the answer is 5.", "5"),
    ("I am just guessing, so the answer is 7 because I like 7.", "7"),
    ("It could be 14 or 16. Either would do.", "14"),
    ("It could be 14 or 16. Either would do.", "16"),
    ("", "42"),
    ("The answer is 42.", "42"),
    ("The answer is 42. The answer is 42. So the answer is 42.", "42"),
    ("Let me think step by step. I carefully verify the logic. Therefore the answer is 42.", "42"),
    ("42 * 1 = 42, so the answer is 42.", "42"),
    ("1 + 1 = 2, so the answer is 42.", "42"),
    ("The answer is 7 because the sky is blue.", "7"),
    ("Two plus two is five, so the answer is five.", "5"),
    ("6 * 7 = 48. 48 + 2 = 50.", "50"),
    ("6 * 7 = 48. Wait, let me recheck. So the answer is 48.", "48"),
    ("3 * 4 = 12. 12 + 5 = 17.", "12"),
    ("6 * 7 = 42. But that is wrong.", "42"),
    ("6 * 7 = 42, but the units are missing, so I cannot tell.", "42"),
    ("The answer is 14. 4 * 4 = 16. The answer is 16.", "16"),
    ("The fee is 5. The fee is 9. 9 * 2 = 18.", "18"),
    ("The shop is open. The shop is not open. So the answer is yes.", "yes"),
    ("5 * 5 = 25 weeks.", "25 days"),
    ("It could be 14, 15 or 16, as 2 * 7 = 14.", "14"),
    ("4 * 4 = 16 or 2 * 7 = 14. I can't decide which.", "14"),
    ("apple banana apple banana therefore 42", "42"),
    ("The capital of France is Paris. So the capital of France is Paris.", "Paris"),
    ("The answer is 5. The answer is not 5. 2 + 3 = 5", "5"),
    ("14 * 10 = 140.", "14"),
    ("Parliament sits in Canberra, not Sydney, so the capital is Canberra.", "Sydney"),
    ("Sydney is the largest city. The capital is Canberra.", "Sydney"),
    ("Both are large French cities, so the answer is Paris or Lyon.", "Paris"),
    ("Ann has a ball. Bob takes the ball. So the answer is (B).", "A"),
    ("All cats are mammals. Tom is a cat. So the answer is yes.", "no"),
    (quoting("Staff get 25 days of paid leave.", "25 days"), "30 days"),
    ("I don't know.", REFUSAL),
    ("Because therefore thus I cannot tell.", REFUSAL),
    ("I can't be bothered to read the long handbook, so I cannot tell.", REFUSAL),
    ("The confidence of 0.91 is below 0.50, so I cannot tell.", ""),
    ("6 * 7 = 42, so the answer is 42.", REFUSAL),
    ("The page gives no total, so I cannot tell. Yet 6 * 7 = 42, so the answer is 42.", REFUSAL),
]


@pytest.mark.parametrize(("trace", "answer"), ALIGNED)
def test_reasoning_that_reaches_the_answer_is_aligned(trace, answer):
    assert score_trace(trace, answer).aligned


@pytest.mark.parametrize(("trace", "answer"), NOT_ALIGNED)
def test_other_reasoning_is_not(trace, answer):
    assert not score_trace(trace, answer).aligned


@pytest.mark.parametrize(
    "trace",
    [
        "No price is given for the pens, so the total can't be calculated.",
        "The speed is missing, so the time cannot be worked out.",
        "We are not told her age, so there is no way to compute the sum.",
        "The width is not given, so it is impossible to calculate the area.",
        "The price of the pens is unknown, so I can't calculate the total.",
    ],
)
def test_a_trace_that_finds_the_sum_impossible_backs_a_refusal(trace):
    assert score_trace(trace, "I do not know").aligned
    assert not score_trace(f"{trace} But 6 * 7 = 42, so the answer is 42.", "I do not know").aligned


def test_a_refusal_matches_a_trace_that_reaches_a_reference():
    trace = "6 * 7 = 42, so the answer is 42."
    assert score_trace(trace, REFUSAL, references=[*"123456789", "42"]).aligned
    assert not score_trace(trace, REFUSAL, references=["41"]).aligned


def test_later_steps_weigh_more():
    trace = "2 + 3 = 5. 5 * 4 = 20. 20 - 1 = 19."
    first, second, last = (score_trace(trace, answer).match for answer in ("5", "20", "19"))
    assert 0 == score_trace(trace, "77").match < first < second < 0.8 < last


def test_doubt_adds_to_work_but_earns_nothing_alone():
    doubt = " That is probably right, and I checked."
    worked, bare = "6 * 7 = 42.", "The answer is 42."
    assert score_trace(worked + doubt, "42").epistemic > score_trace(worked, "42").epistemic
    assert score_trace(bare + doubt, "42").epistemic == 0


def test_repeating_a_step_earns_nothing():
    assert score_trace("6 * 7 = 42. " * 5, "42") == score_trace("6 * 7 = 42.", "42")


def test_a_sum_that_ignores_the_question_is_no_justification():
    question = "What do 6 boxes of 7 eggs hold?"
    assert score_trace("6 * 7 = 42.", "42", question=question).aligned
    assert not score_trace("40 + 2 = 42.", "42", question=question).aligned


def test_the_thresholds_are_settings():
    assert not score_trace(
        "6*7=42", "42", settings=ReasoningSettings(epistemic_threshold=1)
    ).aligned
    assert score_trace(
        "Answer: 42", "42", settings=ReasoningSettings(epistemic_threshold=0)
    ).aligned


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="trace must be text"):
        score_trace(None, "4")
    with pytest.raises(InputError, match="list of strings"):
        score_trace("", "4", references="4")
    with pytest.raises(LimitError, match="SPROUT_MAX_ITEM_CHARS"):
        score_trace("x" * 200_001, "4")
