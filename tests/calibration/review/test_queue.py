from collections import Counter
from datetime import timedelta

import pytest
import time_machine
from django.db import transaction
from django.utils import timezone

from calibration.models import Origin, Review, Source
from calibration.policy.labels import audit_reviews, fair_sample
from tests.support import (
    at_once,
    configure,
    gate,
    import_labels,
    judge,
    lease,
    make_project,
    refit_now,
    review_all,
)


def standing(decision):
    return Review.objects.get(pk=decision.pk).value


def test_audit_draws_take_every_live_draft_whatever_its_action(external):
    drafts = gate(external, 0.1, 0.6, 0.9)
    gate(external, {"answer": "", "confidence": 0.9})
    gate(external, 0.9, origin=Origin.IMPORT)
    review_all(external)
    assert {review.pk for review in audit_reviews(external)} == {d.id for d in drafts}


def test_the_draw_is_blind_to_action_and_order(external):
    first_draws = Counter()
    for _ in range(120):
        with transaction.atomic():
            gate(external, 0.1, 0.6, 0.9)
            while not Review.objects.filter(draw=1).exists():
                lease(external)
            first_draws[Review.objects.get(draw=1).decision.action] += 1
            transaction.set_rollback(True)
    assert all(25 <= first_draws[action] <= 55 for action in ("abstain", "flag", "answer"))


def test_recent_decisions_are_drawn_before_older_ones(external):
    with time_machine.travel(timezone.now() - timedelta(days=8)):
        old = gate(external, *[0.9] * 5)
    recent = gate(external, *[0.9] * 5)
    served = [lease(external) for _ in range(10)]
    assert (set(served[:5]), set(served[5:])) == (set(recent), set(old))


def test_audit_draws_lead_but_flagged_answers_do_not_starve(external):
    gate(external, *[0.9] * 900, *[0.6] * 60)
    served = Counter(lease(external).action for _ in range(100))
    assert 10 <= served["flag"] <= 40


def test_audit_items_count_only_up_to_the_first_open_one(external):
    gate(external, 0.9, 0.9, 0.9)
    first, second, third = (lease(external) for _ in range(3))
    judge(first, "correct")
    judge(third, "correct")
    assert audit_reviews(external).count() == 1
    judge(second, "unsure")
    assert audit_reviews(external).count() == 3


def test_an_abandoned_item_is_served_again_first(external):
    gate(external, *[0.9] * 20)
    abandoned = lease(external, "ann")
    assert lease(external, "bob") != abandoned
    with time_machine.travel(timezone.now() + timedelta(minutes=16)):
        assert lease(external, "bob") == abandoned


def test_a_drawn_item_keeps_the_verdict_it_already_has(external):
    configure(external, double_review_share=0)
    [decision] = gate(external, 0.9)
    judge(decision, "incorrect")
    assert not audit_reviews(external).exists()
    assert lease(external, "bob") is None
    assert [review.value for review in audit_reviews(external)] == ["incorrect"]


@pytest.mark.django_db(transaction=True)
def test_reviewers_who_ask_at_once_get_different_items():
    project = make_project("bot", kind="external")
    gate(project, 0.6, 0.6, 0.9)
    asks = [lambda by=by: lease(make_project("bot"), by) for by in "abcdef"]
    served = [decision.id for decision in at_once(*asks) if decision]
    assert len(served) == len(set(served)) == 3


def test_a_correction_supersedes_and_keeps_the_first_verdict(external):
    [decision] = gate(external, 0.9)
    first, second = judge(decision, "correct"), judge(decision, "incorrect")
    assert (second.supersedes, standing(decision)) == (first, "incorrect")
    assert decision.verdicts.count() == 2


def test_a_disagreement_is_unsure_until_an_auditor_settles_it(external):
    configure(external, double_review_share=1)
    [decision] = gate(external, 0.9)
    judge(lease(external, "ann"), "correct", by="ann")
    assert lease(external, "ann") is None
    judge(lease(external, "bob"), "incorrect", by="bob")
    assert standing(decision) == "unsure"
    assert lease(external, "cy") is None
    judge(lease(external, "di", auditor=True), "correct", by="di", source=Source.AUDITOR)
    judge(decision, "incorrect", by="ann")
    assert standing(decision) == "correct"


def test_feedback_asks_for_a_review_and_is_no_label(external):
    [decision] = gate(external, 0.9)
    judge(decision, "incorrect", by="app", source=Source.FEEDBACK)
    review = Review.objects.get()
    assert (review.value, review.open) == ("", True)


def test_a_verdict_on_a_refusal_trains_nothing(external):
    [decision] = gate(external, {"answer": " ", "confidence": 0.9})
    judge(decision, "correct")
    assert refit_now(external).fit.labels == 0


def test_imports_stand_in_until_there_are_300_audit_labels(external):
    configure(external, double_review_share=0)
    import_labels(external, [(0.9, True)] * 10)
    gate(external, *[0.9] * 299)
    review_all(external)
    sample = fair_sample(external)
    assert (sample.source, sample.reviews.count()) == ("import", 10)
    gate(external, 0.9)
    review_all(external)
    sample = fair_sample(external)
    assert (sample.source, sample.reviews.count()) == ("audit", 300)
