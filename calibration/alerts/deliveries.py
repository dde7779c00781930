"""Working through the deliveries that are due."""

import logging
import smtplib
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from calibration.alerts.channels import RefusedError, send_email, send_webhook
from calibration.alerts.lifecycle import addresses_of
from calibration.models import Channel, Delivery
from sprout_core.leases import claim, retry_time

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 12
FIRST_WAIT = timedelta(minutes=1)
CLAIM = timedelta(minutes=10)  # Far longer than the time-outs of one attempt add up to.


def deliver_due() -> None:
    """Try each delivery that is due, once. Any number of workers may do so at the same time."""
    due = Delivery.objects.filter(due_at__lte=timezone.now()).order_by("due_at", "id")
    for delivery_id in list(due.values_list("id", flat=True)):
        deliver(delivery_id)


def deliver(delivery_id: int) -> None:
    row = Delivery.objects.filter(pk=delivery_id)
    if not claim(row.exclude(due_at=None), "due_at", until=timezone.now() + CLAIM):
        return
    delivery = row.select_related("alert__project").get()
    send = send_email if delivery.channel == Channel.EMAIL else send_webhook
    try:
        if (delivery.channel, delivery.address) not in addresses_of(delivery.alert.project):
            row.update(due_at=None, error="The address was removed from the project's settings.")
            return
        send(delivery.alert, delivery.address)
    except Exception as error:  # Whatever went wrong, it must not hold up the other deliveries.
        cause = _cause(error)
        logger.warning(
            "Alert %s was not sent by %s: %s", delivery.alert_id, delivery.channel, cause
        )
        retry_at = retry_time(delivery.attempts, first=FIRST_WAIT)
        row.update(due_at=retry_at if delivery.attempts < MAX_ATTEMPTS else None, error=cause)
    else:
        row.update(due_at=None, sent_at=timezone.now(), error="")


def undelivered() -> QuerySet[Delivery]:
    """Those whose last attempt failed, of alerts that nobody has seen."""
    return Delivery.objects.filter(sent_at=None, alert__acknowledged_at=None).exclude(error="")


def _cause(error: Exception) -> str:
    """Never an error's own text, which may quote the URL: a webhook's is often a secret."""
    if isinstance(error, smtplib.SMTPResponseException):
        return f"SMTP {error.smtp_code}"
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return "The mail server refused the address."
    return str(error) if isinstance(error, RefusedError) else type(error).__name__
