from celery import shared_task

from calibration.alerts.deliveries import deliver_due


@shared_task
def sweep_deliveries() -> None:
    deliver_due()
