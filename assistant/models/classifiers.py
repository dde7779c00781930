from django.db import models


class TextModel(models.Model):
    """A trained text baseline. A project names the one that it uses by its digest."""

    digest = models.CharField(max_length=64, primary_key=True)
    data = models.BinaryField()

    def __str__(self) -> str:
        return self.digest[:12]
