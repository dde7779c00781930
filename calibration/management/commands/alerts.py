from collections.abc import Iterator
from typing import Any

from django.core.management.base import CommandParser

from calibration.alerts.channels import webhook_secret
from calibration.alerts.lifecycle import acknowledge
from calibration.alerts.schema import AlertDetail, alerts_of, describe_alert
from calibration.command import ACTOR, SproutCommand, find_project
from sprout_core.errors import InputError


class Command(SproutCommand):
    help = "List or acknowledge a project's alerts, or show the secret that signs its webhooks."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME")
        task = parser.add_mutually_exclusive_group()
        task.add_argument("--all", action="store_true", help="list the acknowledged ones too")
        task.add_argument("--acknowledge", type=int, metavar="ID", help="mark this one as seen")
        task.add_argument("--secret", action="store_true", help="show the webhook secret")

    def handle(self, *args: Any, **options: Any) -> None:
        project = find_project(options["name"])
        alerts = alerts_of(project)
        if options["secret"]:
            secret = webhook_secret(project)
            self.emit({"secret": secret}, [secret])
        elif options["acknowledge"] is not None:
            alert = alerts.filter(pk=options["acknowledge"]).first()
            if alert is None:
                raise InputError(f"{project} has no alert {options['acknowledge']}.")
            seen = describe_alert(acknowledge(alert, actor=ACTOR))
            self.emit(seen, _lines(seen))
        else:
            listed = alerts if options["all"] else alerts.filter(acknowledged_at__isnull=True)
            shown = [describe_alert(alert) for alert in listed]
            lines = [line for alert in shown for line in _lines(alert)]
            self.emit(
                {"alerts": [alert.model_dump(mode="json") for alert in shown]},
                lines or [f"{project} has no alerts to acknowledge."],
            )


def _lines(alert: AlertDetail) -> Iterator[str]:
    state = "cleared" if alert.cleared_at else "ongoing"
    seen = f", acknowledged by {alert.acknowledged_by}" if alert.acknowledged_at else ""
    yield f"{alert.id}  {alert.created_at:%Y-%m-%d %H:%M} UTC  {alert.title} ({state}{seen})"
    yield f"  {alert.message}"
    for delivery in alert.deliveries:
        yield f"  By {delivery.channel}: {delivery.status}. {delivery.error}".rstrip()
