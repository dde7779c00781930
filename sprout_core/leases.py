"""Claims on pending work: short, so that a dead worker's is soon free, and renewed while alive."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import Error, connection
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from sprout_core.outages import outage

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3
LONGEST_WAIT = timedelta(hours=4)


def unclaimed(rows: QuerySet[Any], field: str = "claimed_until") -> QuerySet[Any]:
    """Those that no worker has: not yet taken, or left by one that died."""
    return rows.filter(Q(**{f"{field}__isnull": True}) | Q(**{f"{field}__lte": timezone.now()}))


def claim(
    row: QuerySet[Any], field: str = "claimed_until", *, until: datetime | None = None
) -> bool:
    """Take the row and count an attempt. Of workers that try together, one succeeds.

    `field` holds the time until which no other worker may take it.
    """
    changes = {field: until or claim_end(), "attempts": F("attempts") + 1}
    return bool(unclaimed(row, field).update(**changes))


def retry_time(attempts: int, *, first: timedelta) -> datetime:
    """When to try again: `first` after one attempt, and twice as long after each further one."""
    return timezone.now() + min(first * (1 << min(attempts - 1, 16)), LONGEST_WAIT)


def claim_end() -> datetime:
    return timezone.now() + timedelta(seconds=_seconds())


@contextmanager
def renewing(row: QuerySet[Any], field: str = "claimed_until") -> Iterator[None]:
    """Keep the claim from running out. If it does even so, the work is only done twice over."""
    done = threading.Event()

    def renew() -> None:
        while not done.wait(_seconds() / 4):
            try:
                row.filter(**{f"{field}__lt": claim_end()}).update(**{field: claim_end()})
            except Error as error:
                logger.warning("A claim could not be renewed: %s", error)
            finally:
                connection.close()

    thread = threading.Thread(target=renew, daemon=True)
    thread.start()
    try:
        yield
    except Exception as error:
        if outage(error):  # No fault of the work's, so it must not use up its attempts.
            with suppress(Error):
                row.filter(attempts__gt=0).update(attempts=F("attempts") - 1)
        raise
    finally:
        done.set()
        thread.join()


def _seconds() -> float:
    return float(max(2 * settings.SPROUT_SWEEP_SECONDS, 8))
