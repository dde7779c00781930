import pytest

from assistant.answers.default_fit import load_default_fit
from assistant.answers.evidence import SIGNALS
from assistant.answers.settings import PipelineSettings, answering_fingerprint, index_key

DEFAULTS = PipelineSettings()


@pytest.mark.parametrize(
    ("change", "reindexes"),
    [
        ({"embedding_model": "other"}, True),
        ({"precision": "float32"}, True),
        ({"passage_words": 80}, True),
        ({"reader_model": "other"}, False),
        ({"veto_conflicting_sources": False}, False),
    ],
)
def test_a_change_shows_in_the_digests_that_depend_on_it(change, reindexes):
    changed = PipelineSettings(**change)
    assert answering_fingerprint(changed) != answering_fingerprint(DEFAULTS)
    assert (index_key(changed) != index_key(DEFAULTS)) == reindexes


def test_the_default_fit_was_made_for_the_default_pipeline():
    fit = load_default_fit()
    assert fit.fingerprint == answering_fingerprint(DEFAULTS)
    assert set(fit.calibrator.signals) <= set(SIGNALS)
    assert set(fit.provenance["data"]) == {"squad2", "clapnq", "covidqa"}
