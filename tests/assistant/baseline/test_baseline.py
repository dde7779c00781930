import io

import numpy as np
import pytest

from assistant.baseline import Baseline, train_baseline
from assistant.baseline.duplicates import duplicate_groups
from assistant.baseline.features import words
from sprout_core.errors import InputError
from tests.samples import TOPICS, messages

TEXTS = ["refund my invoice", "the parcel is late", "password reset", "", "😀\ud800\0", "a" * 10**6]


def train(rows, **options):
    classes, labels = np.unique([row["label"] for row in rows], return_inverse=True)
    return train_baseline([row["text"] for row in rows], labels, classes.tolist(), **options)


@pytest.fixture(scope="module")
def baseline():
    return train(messages(90, noise=0.2)).baseline


def changed(baseline, **arrays):
    stored = io.BytesIO()
    np.savez(stored, **{**np.load(io.BytesIO(baseline.to_bytes())), **arrays})
    return stored.getvalue()


def test_it_classifies_new_text_and_gives_any_text_a_distribution(baseline):
    probabilities, members, _ = baseline.predict(TEXTS)
    assert [baseline.classes[index] for index in probabilities[:3].argmax(axis=1)] == list(TOPICS)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert members.shape == (6, 5, 3)
    assert members.sum(axis=2) == pytest.approx(1)
    assert np.ptp(members[0], axis=0).max() > 1e-4


def test_a_stored_baseline_gives_a_text_alone_exactly_what_it_got_in_a_batch(baseline):
    loaded = Baseline.from_bytes(baseline.to_bytes())
    alone = [loaded.predict([text]).probabilities[0].tolist() for text in TEXTS]
    assert alone == baseline.predict(TEXTS).probabilities.tolist()


def test_a_misspelling_that_only_characters_can_read_makes_the_models_disagree(baseline):
    texts = ["passwords usernames browsers accounts, parcel", "password username"]
    assert baseline.predict(texts).disagree_word_char.tolist() == [True, False]


def test_the_spelling_of_accents_and_line_ends_changes_nothing(baseline):
    first, second = baseline.predict(["caf\u00e9\nrefund", " cafe\u0301\r\nrefund"]).probabilities
    assert first.tolist() == second.tolist()


def test_another_format_is_refused(baseline):
    with pytest.raises(InputError, match="format 99"):
        Baseline.from_bytes(changed(baseline, format=np.array(99)))


def test_damaged_or_pickled_data_is_refused(baseline):
    pickled = changed(baseline, word_bias=np.array([{"any": "object"}]))
    mismatched = changed(baseline, char_bias=np.zeros((5, 2)))
    for stored in (b"", b"text", baseline.to_bytes()[:-50], pickled, mismatched):
        with pytest.raises(InputError, match="damaged"):
            Baseline.from_bytes(stored)


def test_validation_rows_are_not_learnt():
    rows = messages(150, noise=1.0)  # The labels are unrelated to the texts.
    training = train(rows)
    assert np.mean(training.probabilities.argmax(axis=1) == np.arange(150) % 3) < 0.5
    assert training.probabilities.max(axis=1).mean() < 0.5


def test_texts_with_no_words_are_learnt_from_their_characters():
    rows = [{"text": mark * size, "label": mark} for mark in "!?" for size in range(1, 11)]
    training = train(rows, calibration="isotonic")
    assert training.baseline.predict(["!!", "??"]).probabilities.argmax(axis=1).tolist() == [0, 1]


def test_words_keep_their_vowel_signs():
    assert words("यह किताब है। Don't!") == ["यह", "किताब", "है", "Don", "t"]


def test_near_duplicates_share_a_group():
    text = "Our new kettle boils a litre of water in under two minutes and switches itself off."
    groups = duplicate_groups(
        [text, "The library closes early.", text.upper()[:-1], text.replace("two", "three"), "?"]
    )
    assert groups.tolist() == [0, 1, 0, 0, 2]
