import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.documents.formats import read_document
from assistant.documents.formats.text import Block, DocumentText
from assistant.search.passages import cut_passages
from sprout_core.text.sentences import split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lee pays €4.50, e.g. Mondays.", "Is that so?", "Yes!"],
        ["J. K. Smith moved to the U.S.", "She stayed."],
        ['He said "Go."', "See Fig. 2 for more."],
        ["1. Book early.", "Pay later."],
    ],
)
def test_sentences_end_at_stops_but_not_at_abbreviations(sentences):
    text = " ".join(sentences)
    assert [text[start:end] for start, end in split_sentences(text)] == sentences


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(["word ", "End. ", "\n", "x" * 200, "語。", "a " * 30, "🎉"])))
def test_passages_lose_no_text_and_keep_to_their_size(parts):
    text = "".join(parts)
    document = DocumentText(text=text, blocks=[Block(kind="paragraph", start=0, end=len(text))])
    held = set()
    for cut in cut_passages(document, 20):
        assert len(text[cut.sentences[0][0] : cut.sentences[-1][1]].split()) <= 20
        held.update(offset for start, end in cut.sentences for offset in range(start, end))
    assert held >= {offset for offset, character in enumerate(text) if not character.isspace()}


def test_a_passage_carries_its_path_and_a_bare_heading_is_kept_as_text():
    source = b"# Book\n\n## Leave\n\n- One.\n- Two.\n\n## Pay\n\nThree.\n\n## Closed on Sundays\n"
    document = read_document("book.md", source)
    found = [(cut.heading, len(cut.sentences)) for cut in cut_passages(document, 150)]
    assert found == [("Book > Leave", 2), ("Book > Pay", 1), ("Book", 1)]
