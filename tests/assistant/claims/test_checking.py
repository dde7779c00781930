"""What holds whatever the models say."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.answers.settings import PipelineSettings
from assistant.claims.checking import check_answer, check_with
from assistant.claims.judges import Inference, Reply
from assistant.claims.records import SIGNALS
from assistant.claims.settings import ClaimSettings, claims_fingerprint
from assistant.claims.weights import load_weights
from sprout_core.errors import LimitError

NO_MODELS = ClaimSettings(entailment_model="/nowhere", reader_model="/nowhere")


class FixedJudge:
    def __init__(self, entailment=0.9, contradiction=0.05):
        self.inference = Inference(entailment, contradiction)
        self.read = []

    def infer(self, premise, hypothesis):
        self.read.append((premise, hypothesis))
        return self.inference

    def ask(self, question, context):
        self.read.append((context, question))
        return Reply(context[:5], 0.5)


PARTS = ["The fee is €5.", "Dogs are not allowed", "Yes", "No", "25 days", "Anna Lee", "-3", "\n"]
PARTS += ["I don't know.", "😀", "e\u0301", "\0", "1. ", "? ", ":", " ", "[1]", "ﬁve", "ſix", "٣"]
texts = st.lists(st.sampled_from(PARTS) | st.text(max_size=6), max_size=8).map(" ".join)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(texts, texts, st.lists(texts, max_size=3), st.floats(0, 1))
def test_offsets_and_statuses_always_agree(question, answer, sources, entailment):
    judge = FixedJudge(entailment, 1 - entailment)
    check = check_with(question, answer, sources, judge, load_weights())
    if not check.claims:
        assert (check.status, check.support, check.evidence) == ("not_applicable", None, {})
        return
    assert (check.status == "supported") == all(c.status == "supported" for c in check.claims)
    assert check.support <= min(claim.support for claim in check.claims)
    assert check.evidence.keys() == SIGNALS.keys()
    assert all(map(math.isfinite, check.evidence.values()))
    for claim in check.claims:
        assert answer[claim.start : claim.end] == claim.text
        if claim.status != "not_found" or claim.quote is not None:
            assert sources[claim.source][claim.source_start : claim.source_end] == claim.quote


@pytest.mark.parametrize("answer", ["", " \n", "I don't know.", "Sorry, the documents don't say."])
@pytest.mark.parametrize("sources", [[], ["Entry is free."]])
def test_an_answer_that_declines_is_not_applicable(answer, sources):
    check = check_answer("Is it free?", answer, sources, NO_MODELS)
    assert (check.status, check.support, check.claims) == ("not_applicable", None, [])


@pytest.mark.parametrize("sources", [[], [""], [" ", "..."]])
def test_nothing_is_supported_by_empty_sources(sources):
    check = check_answer("", "It's free.", sources, NO_MODELS)
    assert (check.status, check.support) == ("unsupported", 0)
    assert [(claim.status, claim.quote) for claim in check.claims] == [("not_found", None)]


@pytest.mark.parametrize(
    ("question", "answer", "sources", "limit"),
    [
        ("q" * 2001, "Yes", [], "SPROUT_MAX_QUESTION_CHARS"),
        ("", "a" * 200_001, [], "SPROUT_MAX_ITEM_CHARS"),
        ("", "", ["s" * 100_001] * 2, "SPROUT_MAX_ITEM_CHARS"),
    ],
    ids=["question", "answer", "sources"],
)
def test_an_item_past_a_limit_is_refused(question, answer, sources, limit):
    with pytest.raises(LimitError, match=limit):
        check_answer(question, answer, sources, NO_MODELS)


def test_the_models_read_no_more_when_the_sources_grow():
    def read(count):
        judge = FixedJudge()
        filler = [f"Room {number} has a window." for number in range(count)]
        check_with("", "The fee is €5.", [*filler, "The fee is €5."], judge, load_weights())
        return judge.read

    assert read(2000) == read(5) == [("The fee is 5 euros.", "The fee is 5 euros.")]


def test_the_model_reads_a_clash_first_however_late_it_comes():
    rooms = " ".join(f"Room {number} has a window onto the garden." for number in range(60))
    judge = FixedJudge()
    sources = [rooms, "Dogs are not allowed."]
    check_with("", f"{rooms} Dogs are allowed.", sources, judge, load_weights())
    assert judge.read[0] == ("Dogs are not allowed.", "Dogs are allowed.")


def test_the_models_word_alone_is_no_veto():
    judge = FixedJudge(entailment=0.0, contradiction=1.0)
    check = check_with("", "Parking costs $4.", ["Entry is free."], judge, load_weights())
    assert [claim.status for claim in check.claims] == ["not_found"]


def test_the_fingerprint_follows_each_model_and_nothing_else():
    class Mixed(PipelineSettings, ClaimSettings, frozen=True):
        pass

    changes = [{}, {"entailment_model": "a/b"}, {"reader_model": "a/b"}, {"precision": "float32"}]
    assert len({claims_fingerprint(ClaimSettings(**change)) for change in changes}) == 4
    assert claims_fingerprint(Mixed(passage_words=50)) == claims_fingerprint(ClaimSettings())
