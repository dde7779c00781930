"""The Celery app: `celery -A sprout_site.celery worker` and `… beat`."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sprout_site.settings")

app = Celery("sprout")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
app.set_default()  # Web threads queue tasks too.
