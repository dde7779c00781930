from django.db import models

from calibration.models.projects import Project


class PendingImport(models.Model):
    """A log that is being recorded part by part. None of its labels counts while this row lasts."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True)
    file = models.PositiveIntegerField(help_text="The number that its labels get.")
    judge = models.CharField(max_length=200)
    fair = models.BooleanField()
    settings = models.JSONField(help_text="The project's, when the rows' evidence was gathered.")
    last_verdict = models.PositiveBigIntegerField(help_text="The project's newest before it.")
    begun = models.BooleanField(
        default=False, help_text="Whether a part is on record. The rest must then follow."
    )

    def __str__(self) -> str:
        return f"Import of {self.judge}"


class PendingPart(models.Model):
    """Rows of a log that were checked, and that one short transaction will record."""

    LARGE = ("rows",)

    pending = models.ForeignKey(PendingImport, models.CASCADE, related_name="parts")
    rows = models.BinaryField()

    def __str__(self) -> str:
        return f"Part {self.pk}"
