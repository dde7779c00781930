"""What requests ask of the broker. They go on without it, and soon stop waiting for it."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from celery import current_app
from django.conf import settings
from django.db import transaction
from kombu.exceptions import KombuError
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 1
PAUSE_SECONDS = 5

_paused_until = 0.0
_counting = threading.Lock()
_counts: dict[int, Counter[str]] = {}


def send_on_commit(task: str, *arguments: int) -> None:
    """Tell a worker of a row in the database. If that fails, a sweep finds the row."""

    def send() -> None:
        if time.monotonic() >= _paused_until:
            with _outage_tolerated():
                current_app.send_task(task, arguments, retry=False)

    transaction.on_commit(send)


def count_request(caller: str, minute: int) -> int:
    """Count a request, and return how many the caller has made in that minute.

    All processes share the count through Redis or Valkey. Without it, each has only its own.
    """
    with _counting:
        if minute not in _counts:
            _counts.clear()
            _counts[minute] = Counter()
        _counts[minute][caller] += 1
        count = _counts[minute][caller]
    url = settings.CELERY_BROKER_URL
    if url.startswith(("redis:", "rediss:")) and time.monotonic() >= _paused_until:
        key = f"sprout:requests:{caller}:{minute}"
        with _outage_tolerated():
            shared: Any = _redis(url).incr(key)
            if count == 1 or shared == 1:
                _redis(url).expire(key, 120)
            return max(count, int(shared))
    return count


@contextmanager
def _outage_tolerated() -> Iterator[None]:
    global _paused_until
    try:
        yield
    except (KombuError, RedisError, OSError) as error:
        _paused_until = time.monotonic() + PAUSE_SECONDS
        logger.warning("The broker is down, so queued work waits for a sweep: %s", error)


@cache
def _redis(url: str) -> Redis:
    # Celery and the Redis client spell this setting differently.
    url = url.replace("=CERT_REQUIRED", "=required").replace("=CERT_NONE", "=none")
    return Redis.from_url(
        url,
        socket_timeout=TIMEOUT_SECONDS,
        socket_connect_timeout=TIMEOUT_SECONDS,
        retry=Retry(NoBackoff(), 0),
    )
