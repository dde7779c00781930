from django.apps import AppConfig
from django.db.models.signals import post_migrate


class AssistantConfig(AppConfig):
    name = "assistant"

    def ready(self) -> None:
        from assistant.search.postgres.table import create_table

        post_migrate.connect(create_table, sender=self)
