from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate


class AssistantConfig(AppConfig):
    name = "assistant"

    def ready(self) -> None:
        post_migrate.connect(_create_search_table, sender=self)


def _create_search_table(**_: Any) -> None:
    from assistant.search.postgres.table import create_table  # It would slow every command's start.

    create_table()
