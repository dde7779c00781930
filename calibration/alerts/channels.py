"""Sending one alert by e-mail, or as a signed webhook."""

import base64
import hmac
import html
import time

from django.conf import settings
from django.core.mail import EmailMessage
from django.utils.crypto import salted_hmac

from calibration.alerts.schema import WebhookBody, alert_event
from calibration.models import Alert, Project

TIMEOUT_SECONDS = 10


class RefusedError(Exception):
    """The receiver answered, but not with a success."""


def webhook_secret(project: Project) -> str:
    """What a receiver checks signatures with. It changes only with SECRET_KEY."""
    return "whsec_" + base64.b64encode(_signing_key(project)).decode()


def send_email(alert: Alert, address: str) -> None:
    event = alert_event(alert)
    acknowledge = f"sprout alerts {event.project} --acknowledge {event.id}"
    domain = settings.DEFAULT_FROM_EMAIL.rpartition("@")[2].rstrip("> ")
    EmailMessage(
        # A slug and a fixed title: nothing that a caller wrote reaches a header.
        subject=f"[Sprout] {event.project}: {event.title}",
        body=f"{event.message}\n\nTo acknowledge it: {acknowledge}\n",
        to=[address],
        headers={"Message-ID": f"<{event.uid}@{domain}>", "Auto-Submitted": "auto-generated"},
    ).send()


def send_webhook(alert: Alert, url: str) -> None:
    event = alert_event(alert)
    # Slack shows `text`, in which an unescaped < would start a link or a mention.
    text = html.escape(f"[Sprout] {event.project}: {event.title}. {event.message}", quote=False)
    import httpx  # It would slow the start of every command that can raise an alert.

    body = WebhookBody(**dict(event), text=text).model_dump_json().encode()
    timestamp = str(int(time.time()))
    signed = f"{alert.uid}.{timestamp}.".encode() + body
    signature = hmac.digest(_signing_key(alert.project), signed, "sha256")
    headers = {
        "content-type": "application/json",
        "user-agent": "Sprout",
        "webhook-id": str(alert.uid),
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    # Streamed, so that the reply's body is never read, however long it is.
    with httpx.stream(
        "POST", url, content=body, headers=headers, timeout=TIMEOUT_SECONDS, follow_redirects=False
    ) as response:
        if not response.is_success:
            raise RefusedError(f"HTTP {response.status_code}")


def _signing_key(project: Project) -> bytes:
    return salted_hmac("sprout.alerts.webhook", project.name, algorithm="sha256").digest()
