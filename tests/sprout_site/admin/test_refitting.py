from datetime import timedelta
from unittest.mock import Mock

import pytest
import time_machine
from django.utils import timezone

from calibration.models import RefitRequest
from calibration.policy.current import policy_in_force
from sprout_site.jobs import refits
from sprout_site.jobs.refits import request_refit, run_refit, unclaimed_refits


def test_requests_that_wait_together_get_one_policy_and_one_report(external):
    for actor in ("user:ann", "user:bo"):
        request_refit(external, actor=actor)
    for _ in range(2):
        run_refit(external.pk)
    policy = policy_in_force(external)
    assert (policy.version, policy.actor) == (2, "user:bo")
    assert external.reports.get().policy == policy
    assert not RefitRequest.objects.exists()


def test_a_dead_workers_refit_is_taken_up_when_its_claim_ends(external, monkeypatch):
    request_refit(external, actor="user:ann")
    with monkeypatch.context() as patch:
        patch.setattr(refits, "relearn", Mock(side_effect=SystemExit))
        with pytest.raises(SystemExit):
            run_refit(external.pk)
    assert not unclaimed_refits().exists()
    with time_machine.travel(timezone.now() + timedelta(minutes=3)):
        run_refit(external.pk)
    assert policy_in_force(external).version == 2


def test_a_request_made_during_a_refit_gets_another(external, monkeypatch):
    request_refit(external, actor="user:ann")
    monkeypatch.setattr(refits, "make_report", lambda p: request_refit(p, actor="user:bo"))
    run_refit(external.pk)
    assert unclaimed_refits().get().actor == "user:bo"


def test_a_failure_is_kept_for_the_page_and_not_retried(external, monkeypatch):
    request_refit(external, actor="user:ann")
    monkeypatch.setattr(refits, "relearn", Mock(side_effect=KeyError("someone's question")))
    run_refit(external.pk)
    assert RefitRequest.objects.get().error == "The worker's log has the cause: KeyError."
    assert not unclaimed_refits().exists()
