from django.db import models
from django.utils import timezone

from calibration.models import Project


class DataFile(models.Model):
    """An uploaded log or list of questions, from its preview until a worker has loaded it."""

    class Status(models.TextChoices):
        PREVIEW = "preview"
        WAITING = "waiting"
        LOADED = "loaded"
        FAILED = "failed"

    project = models.ForeignKey(Project, models.CASCADE, related_name="data_files")
    name = models.CharField(max_length=190)
    purpose = models.CharField(max_length=16, help_text="A key of `jobs.data_files.PURPOSES`.")
    actor = models.CharField(max_length=200)
    created_at = models.DateTimeField(default=timezone.now)
    status = models.CharField(max_length=16, choices=Status, default=Status.PREVIEW)
    fair = models.BooleanField(default=False, help_text="Stated to be a fair sample.")
    tags = models.JSONField(default=list, help_text="The names of the tags to keep.")
    rows = models.PositiveIntegerField(default=0)
    rows_read = models.PositiveIntegerField(default=0)
    rows_stored = models.PositiveIntegerField(default=0, help_text="Where a new attempt starts.")
    outcome = models.TextField(blank=True, help_text="What loading did, or why it failed.")
    attempts = models.PositiveSmallIntegerField(default=0)
    claimed_until = models.DateTimeField(null=True, help_text="A worker has it until then.")
    content = models.BinaryField(null=True, help_text="The file, until it is loaded.")

    LARGE = ("content",)

    def __str__(self) -> str:
        return self.name
