"""gunicorn's settings: `gunicorn --config python:sprout_site.gunicorn`."""

import os
import resource

from sprout_core.admission import FULL_LANES
from sprout_core.limits import limits
from sprout_site.environment import Environment
from sprout_site.ops.logs import logging_settings

wsgi_app = "sprout_site.wsgi"
worker_class = "sprout_site.ops.web.Worker"  # A process's threads share one copy of the models.
threads = FULL_LANES * limits().max_open_requests  # gunicorn keeps this many from lying idle.
worker_connections = threads + 250  # The rest are for probes, refusals and idle connections.
keepalive = 15  # Longer than clients keep theirs, so that none is closed as it is used again.
sendfile = False  # It would go around the limit on slow callers.
graceful_timeout = 10
control_socket_disable = True
logconfig_dict = logging_settings(Environment().log_format)

# Requests already run side by side, and OpenBLAS's idle threads spin on the cores that they need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# A request may hold two sockets, a body and SQLite's files. The usual limit is 1,024, or 256.
_files, _most = resource.getrlimit(resource.RLIMIT_NOFILE)
_wanted = 6 * worker_connections
if 0 < _files < _wanted:
    resource.setrlimit(resource.RLIMIT_NOFILE, (_most if 0 < _most < _wanted else _wanted, _most))
