"""Work grows in step with length: Python's is counted, and each regex's is bounded."""

import re
import sys
from re import _constants, _parser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from confessions.traces import cues, epistemic, notation, same_answer, score_trace
from confessions.traces.tokens import tokenize
from sprout_core.text import refusals

HOSTILE = [
    "{n} * 2 = {n}, so ",
    "{n} + ",
    "{n} = ",
    "(",
    "9^9^{n} = 1. ",
    "the answer is {n} or 7 ",
    "It could be {n}. ",
    "because {n} ",
    "not 7 ",
    "\\frac{{\\boxed{{",
    "“ ” « ",
    "million ",
    "1/",
    "I cannot tell, a, ",
    "<<{n}+1=2>>",
]


def lines_run(call):
    count = 0

    def tracer(frame, event, argument):
        nonlocal count
        count += 1
        return tracer

    before = sys.gettrace()
    sys.settrace(tracer)
    try:
        call()
    finally:
        sys.settrace(before)
    return count


@pytest.mark.parametrize("answer", ["7", "the blue door", ""])
@pytest.mark.parametrize("unit", HOSTILE)
def test_four_times_the_trace_is_about_four_times_the_work(unit, answer):
    def work(repeats):
        trace = "".join(unit.format(n=n) for n in range(1_000, 1_000 + repeats))
        return lines_run(lambda: score_trace(trace, answer, references=["7"]))

    assert work(100) < 4.6 * work(25)


def test_many_references_do_not_multiply_a_long_answer():
    def work(size):
        references = [f"{n} doors" for n in range(size)]
        return lines_run(lambda: same_answer(" ".join(references), references))

    assert work(400) < 4.6 * work(100)


def test_numbers_made_to_collide_do_not():
    text = " ".join(str(n * sys.hash_info.modulus) for n in range(1, 100))
    assert len({hash(token.value) for token in tokenize(text)}) == 99


def has_open_repeat(node):
    if (
        isinstance(node, tuple)
        and node
        and node[0] in (_constants.MAX_REPEAT, _constants.MIN_REPEAT)
    ):
        return node[1][1] == _constants.MAXREPEAT or has_open_repeat(node[1][2])
    return isinstance(node, tuple | list | _parser.SubPattern) and any(map(has_open_repeat, node))


def test_every_pattern_that_can_backtrack_is_bounded():
    found = [value for module in (cues, epistemic, refusals) for value in vars(module).values()]
    patterns = [value for value in found if isinstance(value, re.Pattern)]
    patterns += [pattern for pattern, _ in notation._REWRITES]
    unbounded = [p.pattern for p in patterns if has_open_repeat(_parser.parse(p.pattern))]
    assert unbounded == ["[a-z']+"]  # One class with nothing after it cannot backtrack.


PIECES = [
    *'0127()-+*/^=.,%$"“”@#?:;\n\x00\ud800²½٣',
    " ",
    " ",
    "\\frac",
    "\\boxed{",
    "}",
    "<<",
    ">>",
]
PIECES += [
    f" {word} " for word in ("so", "or", "is", "not", "the answer is", "one", "hundred", "a")
]
PIECES += [" because ", " days ", " I cannot tell ", "1e99", " wait ", " of "]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(TEXTS, TEXTS, TEXTS)
def test_any_text_gets_scores_from_zero_to_one(trace, answer, other):
    scored = score_trace(f"{trace} {answer}", answer, question=other, references=[other])
    assert 0 <= scored.match <= 1
    assert 0 <= scored.epistemic <= 1
    assert same_answer(answer, [answer, other]) or not any(map(str.isalnum, answer))
