"""What requests ask of the broker. They go on without it, and soon stop waiting for it."""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import transaction
from django.utils.module_loading import import_string

if TYPE_CHECKING:  # The libraries are slow to load, and most commands send nothing.
    from limits.strategies import FixedWindowRateLimiter

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 1
PAUSE_SECONDS = 5

_paused_until = 0.0


def send_on_commit(task: str, *arguments: int) -> None:
    """Tell a worker of a row in the database. If that fails, a sweep finds the row."""

    def send() -> None:
        if time.monotonic() >= _paused_until:
            with _outage_tolerated():
                import_string(settings.SPROUT_CELERY_APP).send_task(task, arguments, retry=False)

    transaction.on_commit(send)


def seconds_to_wait(caller: str, per_minute: int) -> int:
    """Count a request. The result is 0 if it is within the caller's limit.

    All processes share the count through Redis or Valkey. Without it, each has only its own.
    """
    from limits import RateLimitItemPerMinute

    limit, url = RateLimitItemPerMinute(per_minute), settings.CELERY_BROKER_URL

    def hit(limiter: "FixedWindowRateLimiter") -> int:
        if limiter.hit(limit, caller):
            return 0
        return max(1, math.ceil(limiter.get_window_stats(limit, caller).reset_time - time.time()))

    wait = hit(_limiter("memory://"))
    if url.startswith(("redis:", "rediss:")) and time.monotonic() >= _paused_until:
        with _outage_tolerated():
            return max(wait, hit(_limiter(url)))
    return wait


@contextmanager
def _outage_tolerated() -> Iterator[None]:
    from kombu.exceptions import KombuError
    from redis import RedisError

    global _paused_until
    try:
        yield
    except (KombuError, RedisError, OSError) as error:
        _paused_until = time.monotonic() + PAUSE_SECONDS
        logger.warning("The broker is down, so queued work waits for a sweep: %s", error)


@cache
def _limiter(url: str) -> "FixedWindowRateLimiter":
    from limits.storage import storage_from_string
    from limits.strategies import FixedWindowRateLimiter
    from redis.backoff import NoBackoff
    from redis.retry import Retry

    # Celery and the Redis client spell this setting differently.
    url = url.replace("=CERT_REQUIRED", "=required").replace("=CERT_NONE", "=none")
    options: dict[str, Any] = {
        "socket_timeout": TIMEOUT_SECONDS,
        "socket_connect_timeout": TIMEOUT_SECONDS,
        "retry": Retry(NoBackoff(), 0),
    }
    return FixedWindowRateLimiter(storage_from_string(url, key_prefix="sprout", **options))
