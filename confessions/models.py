from django.db import models

from calibration.models import Decision


class Confession(models.Model):
    """The confession that went out with a decision."""

    decision = models.OneToOneField(Decision, models.PROTECT, primary_key=True)
    report = models.JSONField()

    def __str__(self) -> str:
        return f"Grade {self.report['overall_compliance_grade']} of 7"
