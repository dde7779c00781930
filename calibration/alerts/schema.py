"""An alert as the API, the command line and webhooks show it."""

from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet
from pydantic import Field

from calibration.models import Alert, AlertKind, Channel, Project
from sprout_core.schemas import Schema


class AlertEvent(Schema):
    id: int
    uid: UUID = Field(description="The `webhook-id` header; the same in every attempt.")
    project: str
    created_at: datetime
    kind: AlertKind
    title: str
    message: str


class WebhookBody(AlertEvent):
    text: str = Field(description="The whole alert in one line, for Slack and its like.")


class DeliveryDetail(Schema, from_attributes=True):
    channel: Channel
    status: str = Field(description="`pending`, `sent` or `failed`.")
    attempts: int
    error: str


class AlertDetail(AlertEvent):
    cleared_at: datetime | None = Field(description="When the condition was seen to have ended.")
    acknowledged_at: datetime | None
    acknowledged_by: str | None
    deliveries: list[DeliveryDetail]


def alerts_of(project: Project) -> QuerySet[Alert]:
    """The project's alerts, newest first."""
    return project.alerts.prefetch_related("deliveries").order_by("-id")


def alert_event(alert: Alert) -> AlertEvent:
    kind = AlertKind(alert.kind)
    return AlertEvent(
        id=alert.id,
        uid=alert.uid,
        project=alert.project.name,
        created_at=alert.created_at,
        kind=kind,
        title=str(kind.label),
        message=alert.message,
    )


def describe_alert(alert: Alert) -> AlertDetail:
    return AlertDetail(
        **dict(alert_event(alert)),
        cleared_at=alert.cleared_at,
        acknowledged_at=alert.acknowledged_at,
        acknowledged_by=alert.acknowledged_by or None,
        deliveries=[DeliveryDetail.model_validate(found) for found in alert.deliveries.all()],
    )
