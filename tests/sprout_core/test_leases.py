import errno

import pytest
from django.db import OperationalError
from django.utils import timezone

from calibration.models import RefitRequest
from sprout_core import leases
from tests.installation import eventually
from tests.support import at_once, make_project

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def row():
    RefitRequest.objects.create(project=make_project("bot", kind="external"))
    return RefitRequest.objects.all()


def test_one_of_several_workers_gets_the_claim(row):
    assert sorted(at_once(*[lambda: leases.claim(row)] * 3)) == [False, False, True]
    assert row.get().attempts == 1


def test_a_claim_is_renewed_while_its_worker_lives_and_then_runs_out(row, monkeypatch):
    monkeypatch.setattr(leases, "_seconds", lambda: 0.2)
    leases.claim(row)
    first_end = row.get().claimed_until
    with leases.renewing(row):
        eventually(lambda: row.get().claimed_until > first_end)
    eventually(lambda: leases.unclaimed(row).exists())
    assert row.get().claimed_until <= timezone.now()


@pytest.mark.parametrize(
    ("error", "attempts"),
    [(OperationalError("locked"), 0), (OSError(errno.ENOSPC, "full"), 0), (KeyError(), 1)],
)
def test_an_outage_uses_up_no_attempt(row, error, attempts):
    leases.claim(row)
    with pytest.raises(type(error)), leases.renewing(row):
        raise error
    assert row.get().attempts == attempts
