import pytest

from assistant.search.lexicon import Lexicon, Vocabulary

TEXT = """Annual leave is paid time off (PTO). Ask IT (information technology) about Kubernetes.
Claim a reimbursement on the form from Marian."""
LEXICON = Lexicon([Vocabulary.of(TEXT)])


def respell(question, languages=("en",)):
    return LEXICON.respell(question, languages, lambda word: False)


def test_slips_are_put_right_with_the_project_s_own_words():
    assert respell("anual leav and kubernets") == (
        "annual leave and kubernetes",
        {"anual": "annual", "leav": "leave", "kubernets": "kubernetes"},
    )


@pytest.mark.parametrize("question", ["a farm", "ask Marien", "--anual", "see anual.txt", "zzzzz"])
def test_real_words_names_flags_and_files_are_left(question):
    assert respell(question) == (question, {})


def test_nothing_is_respelled_in_a_language_without_a_dictionary():
    assert respell("anual", ["sw"]) == ("anual", {})


@pytest.mark.parametrize(
    ("question", "searched"),
    [
        ("how much pto?", "how much pto (paid time off)?"),
        ("Is paid time off capped?", "Is paid time off (PTO) capped?"),
        ("Who runs IT?", "Who runs IT (information technology)?"),
        ("Who runs it?", "Who runs it?"),
    ],
)
def test_acronyms_that_the_documents_define_are_spelled_out(question, searched):
    assert LEXICON.spell_out(question) == searched


def test_an_acronym_with_two_meanings_is_left():
    texts = ["A pull request (PR).", "Ask public relations (PR)."]
    assert Lexicon(map(Vocabulary.of, texts)).spell_out("Who owns PR?") == "Who owns PR?"
