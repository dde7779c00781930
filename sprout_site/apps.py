from importlib import import_module

from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "sprout_site"

    def ready(self) -> None:
        import_module("sprout_site.celery")  # Binds every app's tasks to our broker.
