"""The Celery app: `celery -A sprout_site.celery worker` and `… beat`."""

import logging
import os
from typing import Any

from celery import Celery, signals

from sprout_site.ops.logs import request_id

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sprout_site.settings")

app = Celery("sprout")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()  # Web threads queue tasks too.


@signals.setup_logging.connect
def keep_our_logging(**_: Any) -> None:
    """Celery leaves logging alone only if this signal has a receiver."""


@signals.celeryd_init.connect
@signals.beat_init.connect
def log_warnings(**_: Any) -> None:
    logging.captureWarnings(True)


@signals.worker_ready.connect
@signals.beat_init.connect
def start_heartbeat(signal: Any, **_: Any) -> None:
    from sprout_site.ops.heartbeats import keep_noting  # It needs the models.

    keep_noting("scheduler" if signal is signals.beat_init else "worker")


@signals.before_task_publish.connect
def send_request_id(headers: dict[str, Any], **_: Any) -> None:
    headers["request_id"] = request_id.get()


@signals.task_prerun.connect
def take_request_id(task: Any, task_id: str, **_: Any) -> None:
    request_id.set(task.request.get("request_id") or task_id)


@signals.task_postrun.connect
def drop_request_id(**_: Any) -> None:
    request_id.set(None)
