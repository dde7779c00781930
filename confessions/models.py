from django.db import models

from calibration.models import Decision
from calibration.models.records import Text


class Confession(Text):
    """The confession that went out with a decision, and the LLM's own if it made one."""

    decision = models.OneToOneField(Decision, models.PROTECT, primary_key=True)
    report = models.JSONField()
    faulty = models.BooleanField(default=False, help_text="Sprout found a fault in the draft.")
    own = models.JSONField(null=True)

    def __str__(self) -> str:
        return f"Grade {self.report['overall_compliance_grade']} of 7"


class Reasoning(Text):
    """A decision's trace and its scores. With the verdict that stands, they give its case."""

    decision = models.OneToOneField(Decision, models.PROTECT, primary_key=True)
    text = models.TextField()
    match = models.FloatField(null=True)
    epistemic = models.FloatField(null=True)
    aligned = models.BooleanField(null=True)

    def __str__(self) -> str:
        return "Aligned" if self.aligned else "Not aligned"
