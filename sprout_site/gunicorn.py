"""gunicorn's settings: `gunicorn --config python:sprout_site.gunicorn`."""

from sprout_site.environment import Environment
from sprout_site.ops.logs import logging_settings

wsgi_app = "sprout_site.wsgi"
threads = 4  # A process's threads share one copy of the models.
graceful_timeout = 10
control_socket_disable = True
logconfig_dict = logging_settings(Environment().log_format)
