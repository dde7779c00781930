"""Checks of the broker, the worker and the scheduler, and of whether their work gets done."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.utils import timezone
from kombu.exceptions import KombuError
from redis import RedisError

from sprout_core.text.wording import some
from sprout_site.celery import app
from sprout_site.doctor.results import Result, cause_of, fault, ok, warning
from sprout_site.jobs.nightly import GRACE, due_at, latest_night, projects_lacking
from sprout_site.models import Heartbeat
from sprout_site.ops.heartbeats import last_seen, seconds_between
from sprout_site.ops.storage import probe_folder

Part = Heartbeat.Part
_WITHOUT = {
    Part.WORKER: "uploads are not indexed, and no night runs",
    Part.SCHEDULER: "no night runs, and lost work is not taken up again",
}


def check_broker() -> Iterator[Result]:
    if name := settings.CELERY_BROKER_TRANSPORT_OPTIONS.get("folder"):
        try:
            Path(name).mkdir(parents=True, exist_ok=True)
            probe_folder(Path(name))
        except OSError as error:
            advice = "Make room there, and let this user write there."
            yield fault(f"No message can be written in {name}: {error.strerror}.", advice)
        else:
            yield ok(f"Messages are files in {name}.")
        return
    with app.connection_for_write() as broker:
        try:
            broker.ensure_connection(max_retries=0)
        except (KombuError, RedisError, OSError) as error:
            yield fault(
                f"{broker.as_uri()} does not answer: {cause_of(error)}",
                "Start it, or correct the host and password in CELERY_BROKER_URL.",
            )
        else:
            yield ok(f"{broker.as_uri()} answers.")


def check_worker() -> Iterator[Result]:
    yield _heartbeat(Part.WORKER)
    if not (_is_running(Part.WORKER) and _is_running(Part.SCHEDULER)):
        return
    swept = last_seen(Part.SWEEP)
    if not swept or swept[1].total_seconds() > 5 * settings.SPROUT_SWEEP_SECONDS + 10:
        yield warning(
            f"It last took a task from the scheduler {_ago(swept[1])}."
            if swept
            else "It has not yet taken a task from the scheduler.",
            "It may be busy with a long one: another worker would help. Otherwise, check that both "
            "have the same CELERY_BROKER_URL.",
        )


def check_scheduler() -> Iterator[Result]:
    yield _heartbeat(Part.SCHEDULER)
    night = latest_night(timezone.now() - GRACE)
    late = projects_lacking(night).filter(created_at__lt=due_at(night))
    if names := list(late.exclude(reports__night__gt=night).values_list("name", flat=True)):
        yield fault(
            f"The night of {night} has not run for {some(names)}.",
            "`sprout nightly` runs it now, and shows any error.",
        )


def _is_running(part: Part) -> bool:
    seen = last_seen(part)
    return seen is not None and seen[1].total_seconds() < 3 * seconds_between() + 5


def _heartbeat(part: Part) -> Result:
    seen = last_seen(part)
    when = f"last seen {_ago(seen[1])}, on {seen[0]}" if seen else "never seen"
    if _is_running(part):
        return ok(f"It was {when}.")
    return fault(
        f"None is running ({when}), so {_WITHOUT[part]}.",
        f"Start `sprout serve`, or `sprout serve --only {part}`.",
    )


def _ago(age: timedelta) -> str:
    seconds = max(0, round(age.total_seconds()))
    return f"{seconds} s ago" if seconds < 120 else f"{seconds // 60:,} min ago"
