"""The WSGI application: `gunicorn sprout_site.wsgi`."""

import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sprout_site.settings")

application = get_wsgi_application()
