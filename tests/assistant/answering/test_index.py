import math

import numpy as np
import pytest

from assistant.answering.index import Index
from assistant.answering.terms import search_terms, term_ids


def search(question, *texts):
    index = Index(
        (10 + n, np.array([0.6, 0.8], "<f4").tobytes(), term_ids(search_terms(text)).tobytes())
        for n, text in enumerate(texts)
    )
    vector = np.array([1, 0], np.float32)
    return index.search(vector, search_terms(question), keyword_weight=1, limit=5)


def test_it_scores_by_bm25_and_cosine():
    best, other = search("cats", "dog bird", "cat cat")
    assert (best.passage_id, best.rank, other.bm25) == (11, 1, 0)
    assert best.bm25 == pytest.approx(math.log(2) * 2 * 2.2 / 3.2)
    assert best.cosine == pytest.approx(0.6)


@pytest.mark.parametrize(
    "pair", [("refund", "re-fund"), ("part-time", "parttime"), ("café", "CAFE"), ("1,200", "1200")]
)
def test_either_spelling_finds_the_other(pair):
    for question, text in (pair, pair[::-1]):
        assert search(question, "other words", text)[0].passage_id == 11


def test_a_copy_counts_once():
    assert search("cat", "cat", "dog", "cat") == search("cat", "cat", "dog")


def test_an_empty_index_finds_nothing():
    assert search("cat") == []
