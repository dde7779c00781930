"""A throwaway installation, for benchmarks of the service. Import it before any Django model.

It is on SQLite, or with SPROUT_BENCH_SERVERS=1 on a PostgreSQL and a Valkey of its own.
"""

import atexit
import os
import shutil
import tempfile

import django
from django.core.management import call_command

from scripts.services import Servers

ON_SERVERS = bool(os.environ.get("SPROUT_BENCH_SERVERS"))
ENGINE = "PostgreSQL" if ON_SERVERS else "SQLite"

# Processes that a benchmark starts share its installation.
if "SPROUT_BENCH_HOME" not in os.environ:
    os.environ["SPROUT_BENCH_HOME"] = tempfile.mkdtemp(prefix="sprout-bench-")
    atexit.register(shutil.rmtree, os.environ["SPROUT_BENCH_HOME"], ignore_errors=True)
    for name in ("DATABASE_URL", "CELERY_BROKER_URL"):
        os.environ.pop(name, None)
    if ON_SERVERS:
        servers = Servers.create()
        atexit.register(servers.remove)
        os.environ.update(servers.variables())
os.environ["SPROUT_HOME"] = os.environ["SPROUT_BENCH_HOME"]
os.environ["DJANGO_SETTINGS_MODULE"] = "sprout_site.settings"
django.setup()
call_command("migrate", verbosity=0, skip_checks=True)
