"""Telling a worker of work that is already in the database."""

import logging

from celery import current_app
from django.db import transaction
from kombu.exceptions import KombuError

logger = logging.getLogger(__name__)


def send_on_commit(task: str, row_id: int) -> None:
    """If the broker is down nothing is lost, since a sweep finds the row."""

    def send() -> None:
        try:
            current_app.send_task(task, [row_id], retry=False)
        except (KombuError, OSError):
            logger.warning("The broker is down; the next sweep will run %s(%s).", task, row_id)

    transaction.on_commit(send)
