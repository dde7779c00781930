"""Claims on pending work: short, so that a dead worker's is soon free, and renewed while alive."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import Error, connection
from django.db.models import F, Q, QuerySet
from django.utils import timezone

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 3


def unclaimed(rows: QuerySet[Any]) -> QuerySet[Any]:
    """Those that no worker has: not yet taken, or left by one that died."""
    return rows.filter(Q(claimed_until__isnull=True) | Q(claimed_until__lte=timezone.now()))


def claim(row: QuerySet[Any]) -> bool:
    """Take the row and count an attempt. Of workers that try together, one succeeds."""
    return bool(unclaimed(row).update(claimed_until=claim_end(), attempts=F("attempts") + 1))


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
    finally:
        done.set()
        thread.join()


def _seconds() -> float:
    return float(max(2 * settings.SPROUT_SWEEP_SECONDS, 8))
