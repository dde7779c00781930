from django.db import models
from django.utils import timezone

from calibration.models.projects import Project


class RefitRequest(models.Model):
    """A re-fit that someone asked for. It is kept until it is done, so that it cannot be lost."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True)
    actor = models.CharField(max_length=200)
    requested_at = models.DateTimeField(default=timezone.now)
    claimed_until = models.DateTimeField(default=timezone.now, help_text="A worker has it so long.")
    attempts = models.PositiveSmallIntegerField(default=0)
    error = models.TextField(blank=True, help_text="Why it failed. It is then not tried again.")

    def __str__(self) -> str:
        return f"Re-fit for {self.actor}"
