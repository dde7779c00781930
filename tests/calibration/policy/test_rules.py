import math

import pytest

from calibration.models import Decision, Policy, Review
from calibration.models.records import ImmutableError
from calibration.policy.rules import apply_policy, band_label
from calibration.settings import LoopSettings
from tests.support import gate, judge, make_project, submit


def rule(confidence, *, status="certified", cutoff=0.8, settings=None, **draft):
    policy = Policy(abstain_threshold=0.5, flag_threshold=0.75, band_cutoff=cutoff)
    loop = LoopSettings(**settings or {})
    ruling = apply_policy(policy, loop, status, confidence=confidence, evidence={}, **draft)
    return ruling.action, ruling.reason, ruling.band


@pytest.mark.parametrize(
    ("confidence", "expected"),
    [
        (0.499, ("abstain", "low_confidence", "insufficient_evidence")),
        (0.5, ("flag", "below_flag_threshold", "partially_supported")),
        (0.75, ("answer", "", "partially_supported")),
        (0.8, ("answer", "", "well_supported")),
    ],
)
def test_each_threshold_belongs_to_the_range_above_it(confidence, expected):
    assert rule(confidence) == expected


def test_a_veto_or_a_revocation_flags_and_is_never_well_supported():
    assert rule(0.99, vetoes=["judged_wrong"]) == ("flag", "judged_wrong", "partially_supported")
    assert rule(0.99, status="revoked") == ("flag", "guarantee_revoked", "partially_supported")


def test_a_veto_does_not_lift_an_abstention():
    assert rule(0.2, vetoes=["judged_wrong"])[0] == "abstain"


def test_without_a_cutoff_nothing_is_well_supported():
    assert rule(1.0, cutoff=None)[2] == "partially_supported"


@pytest.mark.parametrize(
    ("confidence", "status", "action"),
    [
        (0.9, "certified", "answer"),
        (0.6, "certified", "abstain"),
        (0.9, "uncertified", "abstain"),
        (0.9, "stale", "abstain"),
        (0.9, "revoked", "abstain"),
    ],
)
def test_strict_gives_out_only_certified_unflagged_answers(confidence, status, action):
    assert rule(confidence, status=status, settings={"strict": True})[0] == action


def test_a_paused_project_abstains_but_keeps_the_draft(external):
    make_project("bot", paused=True)  # After `external` was loaded, as during a slow request.
    [decision] = gate(external, 0.99)
    assert (decision.action, decision.reason, decision.query.draft) == ("abstain", "paused", "42")


def test_band_labels_follow_the_language():
    assert band_label("well_supported", "es-mx") == "Bien respaldada"
    assert band_label("well_supported", "et") == "Well supported"


def test_only_flagged_answers_join_the_queue(external):
    _, flagged, _ = gate(external, 0.2, 0.6, 0.9)
    assert list(Review.objects.filter(open=True).values_list("pk", flat=True)) == [flagged.id]


def test_a_quarter_of_decisions_train(external):
    folds = [decision.fold for decision in gate(external, *[0.9] * 1000)]
    assert 200 < folds.count("train") < 300


def test_evidence_that_is_not_finite_is_an_error_and_stores_nothing(external):
    with pytest.raises((ArithmeticError, ValueError)):
        submit(external, [{"stated_confidence": 0.9}, {"stated_confidence": math.nan}])
    assert not Decision.objects.exists()


def test_audit_records_cannot_be_changed(external):
    [decision] = gate(external, 0.9)
    for record in (decision, decision.policy, decision.policy.fit, judge(decision, "correct")):
        rows = type(record).objects.all()
        for change in (record.save, record.delete, rows.delete, rows.update):
            with pytest.raises(ImmutableError):
                change()
