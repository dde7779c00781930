"""The WSGI application."""

import os

from django.core.wsgi import get_wsgi_application

from sprout_site.database import use_pool

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "sprout_site.settings")

use_pool()
application = get_wsgi_application()
