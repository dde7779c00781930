import re
from datetime import timedelta

import pytest
from django.utils import timezone

from calibration.models import Review, Verdict
from tests.support import at_once, configure, gate, judge, lease, make_project


def answer(reviewer, page, verdict, **fields):
    return reviewer.post("review_verdict", ticket=page.context["ticket"], verdict=verdict, **fields)


def without_tokens(page):
    text = page.text.replace(str(page.context["item"].id), "")
    return re.sub(r'name="(ticket|csrfmiddlewaretoken)" value="[^"]*"', "", text)


def test_the_page_is_the_same_whatever_sprout_made_of_the_item(handbook, person):
    pages = []
    for name, kind in enumerate([{}, {"conflict": True}, {"cosine": 0.0}, {"cosine": 0.2}]):
        decision = handbook.answer(**kind)
        page = person(handbook, "reviewer", f"reviewer{name}").get("review")
        assert page.context["item"].id == decision.id
        pages.append((decision.action, without_tokens(page).replace(f"reviewer{name}", "")))

    assert {action for action, _ in pages} == {"answer", "flag", "abstain"}
    assert len({text for _, text in pages}) == 1
    assert "🌱 Welcome. <mark>Staff get 25 days of leave.</mark> Ask first." in pages[0][1]


def test_reloading_keeps_the_item(external, reviewer):
    gate(external, *[0.9] * 10)
    assert len({reviewer.get("review").context["item"].id for _ in range(3)}) == 1
    assert Review.objects.count() == 1


def test_a_verdict_is_stored_with_its_note_and_brings_the_next_item(external, reviewer):
    gate(external, 0.9, 0.9)
    first = reviewer.get("review")
    second = answer(reviewer, first, "incorrect", correction="41", note="Off by one")

    verdict = Verdict.objects.get()
    assert verdict.decision_id == first.context["item"].id != second.context["item"].id
    assert (verdict.value, verdict.source, verdict.judge) == (
        "incorrect",
        "reviewer",
        "user:reviewer",
    )
    assert (verdict.text.correction, verdict.text.note) == ("41", "Off by one")


def test_a_second_key_press_stores_nothing(external, reviewer):
    gate(external, 0.9, 0.9)
    page = reviewer.get("review")
    answer(reviewer, page, "correct")
    answer(reviewer, page, "incorrect")
    assert [verdict.value for verdict in Verdict.objects.all()] == ["correct"]


@pytest.mark.django_db(transaction=True)
def test_two_presses_at_once_store_one_verdict(external, reviewer, client):
    gate(external, 0.9)
    data = {"ticket": reviewer.get("review").context["ticket"], "verdict": "correct"}
    client.force_login(reviewer.user)
    url = "/admin/projects/bot/review/verdict/"
    at_once(lambda: reviewer.client.post(url, data), lambda: client.post(url, data))
    assert Verdict.objects.count() == 1


def test_undo_shows_the_last_item_and_a_new_verdict_supersedes(external, reviewer):
    gate(external, 0.9, 0.9)
    first = reviewer.get("review")
    second = answer(reviewer, first, "correct")
    again = reviewer.get("review_undo")
    after = answer(reviewer, again, "incorrect")
    answer(reviewer, again, "unsure")

    old, new = Verdict.objects.order_by("id")
    assert again.context["item"].id == first.context["item"].id
    assert new.supersedes == old
    assert Review.objects.get(pk=new.decision_id).value == "incorrect"
    assert after.context["item"].id == second.context["item"].id


def test_seeing_the_decision_ends_undo(external, reviewer):
    gate(external, 0.83)
    after = answer(reviewer, reviewer.get("review"), "correct")
    opened_earlier = reviewer.get("review_undo")

    assert "83%" not in after.text + opened_earlier.text
    assert "83%" in reviewer.post("review_reveal").text
    assert "item" not in reviewer.get("review_undo").context
    assert "Only your last verdict" in answer(reviewer, opened_earlier, "incorrect").text
    assert Verdict.objects.count() == 1


def test_nothing_is_revealed_before_a_verdict(external, reviewer):
    gate(external, 0.83)
    reviewer.get("review")
    assert "83%" not in reviewer.post("review_reveal").text


def test_a_ticket_works_only_for_its_holder_and_project(external, reviewer, person):
    gate(external, 0.9)
    page = reviewer.get("review")
    others = [person(external, "reviewer", "bo"), person(make_project("other"), "reviewer", "cy")]
    for other in others:
        assert "not served to you" in answer(other, page, "correct").text
    assert not Verdict.objects.exists()


def test_a_slow_reviewers_verdict_is_kept_after_the_lease_has_passed_on(external, reviewer):
    [decision] = gate(external, 0.9)
    page = reviewer.get("review")
    Review.objects.update(lease_ends=timezone.now() - timedelta(seconds=1))
    assert lease(external, "bo") == decision
    answer(reviewer, page, "correct")
    assert Review.objects.get().value == "correct"


def test_an_auditor_finds_a_dispute_and_settles_it(external, auditor):
    configure(external, double_review_share=0)
    disputed, _ = gate(external, 0.9, 0.9)
    judge(disputed, "correct", by="ann")
    judge(disputed, "incorrect", by="bo")

    assert "1 dispute to settle" in auditor.client.get("/admin/").text
    assert [row.pk for row in auditor.get("history", disputed="true").context["rows"]] == [
        disputed.pk
    ]
    auditor.post("decision", disputed.pk, verdict="correct")
    review = Review.objects.get(pk=disputed.pk)
    assert (review.disputed, review.value, review.verdict.source) == (False, "correct", "auditor")


def test_an_empty_queue_says_how_to_fill_it(documents, person):
    assert "sprout ask handbook --file" in person(documents, "reviewer").get("review").text
