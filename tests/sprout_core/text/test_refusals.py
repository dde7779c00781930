import pytest

from sprout_core.text.refusals import declines


@pytest.mark.parametrize(
    "text",
    [
        "",
        " \n",
        "...",
        "I do not know.",
        "I don’t know",
        "I DON'T KNOW!",
        "Sorry, the documents don't say.",
        "I have no comment",
        "No comment.",
        "I'm not sure.",
        "Unknown",
        "I'm sorry, but I can't answer that. Please ask your manager.",
        "Unable to answer based on given passages.",
        "Based on the provided context, there is not enough information to answer.",
        "I don't know the price of apples, pears or plums.",
        "I cannot tell, because the page is missing.",
        "The handbook covers leave and pay. It names no pension rate, so I cannot tell.",
        "It cannot be determined.",
    ],
)
def test_a_refusal_declines(text):
    assert declines(text)


@pytest.mark.parametrize(
    "text",
    [
        "4",
        "No.",
        "None",
        ") ]",
        "I don't know why, but it is 4",
        "It is 4. I don't know why.",
        "I'm not sure, maybe 4",
        "I am not sure about the date, probably Monday",
        "The fee is €5. The documents don't say when it is due.",
        "The policy does not cover dental work.",
        "The Tomb of the Unknown Soldier",
        "Most people do not know their blood type.",
        "No information leaves the building.",
        "Ask your manager.",
        "Sorry",
    ],
)
def test_an_answer_does_not_decline(text):
    assert not declines(text)
