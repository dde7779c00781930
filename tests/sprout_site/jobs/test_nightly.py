import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest
import time_machine
from django.core.management.base import CommandError

from calibration.alerts.lifecycle import lasting_alerts
from calibration.models import Fit, Policy, Report
from sprout_site import tasks
from sprout_site.jobs import nightly
from tests.installation import eventually
from tests.support import at_once, make_project


@pytest.fixture
def clock(settings):
    """Moves to a day of March 2030 and a time, in UTC. Nights are due at 02:00."""
    settings.SPROUT_NIGHTLY_HOUR = 2
    with time_machine.travel(datetime(2030, 3, 1, 12, tzinfo=UTC)) as traveller:
        yield lambda *moment: traveller.move_to(datetime(2030, 3, *moment, tzinfo=UTC))


@pytest.fixture
def project(db, clock):
    return make_project("bot", kind="external")


@pytest.fixture
def sweep(monkeypatch):
    monkeypatch.setattr(tasks.run_night, "delay", tasks.run_night)
    return tasks.sweep_nights


def nights(project):
    return [night.day for night in project.reports.order_by("id").values_list("night", flat=True)]


def kinds(project):
    return [alert.kind for alert in project.alerts.order_by("id")]


def test_each_date_has_one_fit_and_one_report(project, clock, sweep):
    for moment in ((1, 12), (1, 13), (2, 1, 59)):
        clock(*moment)
        sweep()
    assert nights(project) == [1]
    clock(2, 2)
    sweep()
    nightly.run_night(project, date(2030, 3, 2))
    assert (nights(project), Fit.objects.count(), kinds(project)) == ([1, 2], 3, [])
    assert Report.objects.latest("id").policy.night == date(2030, 3, 2)


def test_an_hour_that_the_clocks_repeat_is_one_night(clock):
    repeated = datetime(2030, 10, 27, 2, 30, tzinfo=ZoneInfo("Europe/Berlin"))
    assert {nightly.latest_night(repeated.replace(fold=fold)) for fold in (0, 1)} == {
        date(2030, 10, 26)
    }


@pytest.mark.django_db(transaction=True)
def test_two_runs_at_once_make_one_fit_and_one_report():
    make_project("bot", kind="external")
    night = nightly.latest_night()
    twins = [nightly.projects_lacking(night).get() for _ in range(2)]
    first, second = at_once(*(lambda twin=twin: nightly.run_night(twin, night) for twin in twins))
    assert first == second == Report.objects.get()
    assert (Fit.objects.count(), kinds(twins[0])) == (2, [])


def kill(*arguments, **options):
    raise SystemExit


@pytest.mark.parametrize("step", ["relearn", "gather_sections", "store_report"])
def test_a_night_killed_midway_is_finished_once(project, clock, sweep, monkeypatch, step):
    clock(4, 3)
    with monkeypatch.context() as patch:
        patch.setattr(nightly, step, kill)
        with pytest.raises(SystemExit):
            sweep()
    assert (nights(project), kinds(project)) == ([], [])
    clock(4, 3, 16)
    sweep()
    assert (nights(project), kinds(project)) == ([4], ["missed_night"])
    assert Policy.objects.filter(night__isnull=False).count() == 1


def test_a_night_that_keeps_killing_its_worker_alerts(project, clock):
    for hour in (12, 13, 14, 16):
        assert kinds(project) == []
        clock(1, hour)
        assert nightly.claim_night(project, date(2030, 3, 1))
    assert "started 3 times" in project.alerts.get().message


def test_missed_nights_are_made_up_with_one_alert(project, clock, sweep):
    sweep()
    clock(5, 3)
    sweep()
    assert nights(project) == [1, 5]
    assert "2030-03-02 to 2030-03-04" in project.alerts.get().message
    clock(6, 2)
    sweep()
    assert not lasting_alerts(project)


def test_a_late_night_was_missed_unless_the_project_is_younger(project, clock, run):
    clock(2, 9)
    young = make_project("young", kind="documents")
    assert run("nightly")[0]["reports"].keys() == {"bot", "young"}
    assert (kinds(project), kinds(young)) == (["missed_night"], [])
    assert run("nightly") == [{"night": "2030-03-02", "reports": {}, "failed": []}]


def test_a_failure_alerts_once_backs_off_and_stops_no_other(
    project, clock, sweep, run, monkeypatch
):
    other, tries, relearn = make_project("other", kind="external"), [], nightly.relearn

    def fail_for_one(found, **options):
        if found != project:
            return relearn(found, **options)
        tries.append(found)
        raise ValueError("Is Ann ill?")

    with monkeypatch.context() as patch:
        patch.setattr(nightly, "relearn", fail_for_one)
        for minute in range(0, 60, 4):
            clock(2, 2, minute)
            sweep()
        assert len(tries) == 3  # At 0, 16 and 48 minutes.
        with pytest.raises(CommandError, match="failed for bot") as failure:
            run("nightly")
    assert (failure.value.returncode, nights(project), nights(other)) == (1, [], [2])
    assert "ValueError" in project.alerts.get().message
    assert "Ann" not in project.alerts.get().message

    clock(2, 20)
    sweep()
    assert (nights(project), kinds(project)) == ([2], ["failed_night"])
    assert not lasting_alerts(project)


def test_a_real_worker_and_beat_run_the_night(installation):
    installation.serve()
    installation.json("project", "bot", "--kind", "external")

    def reported():
        with closing(sqlite3.connect(installation.home / "sprout.sqlite3")) as database:
            query = (
                "SELECT actor FROM calibration_report JOIN calibration_policy p ON p.id = policy_id"
            )
            return database.execute(query).fetchall()

    assert eventually(reported)[0] == ("nightly",)
