from django.apps import AppConfig
from django.db.models.signals import post_migrate


class CalibrationConfig(AppConfig):
    name = "calibration"

    def ready(self) -> None:
        from calibration.ledger.guards import raise_guards

        post_migrate.connect(raise_guards, sender=self)
