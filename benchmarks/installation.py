"""A throwaway installation, for benchmarks of the service. Import it before any Django model."""

import atexit
import os
import shutil
import tempfile

import django
from django.core.management import call_command

# Processes that a benchmark starts share its home.
if "SPROUT_BENCH_HOME" not in os.environ:
    os.environ["SPROUT_BENCH_HOME"] = tempfile.mkdtemp(prefix="sprout-bench-")
    atexit.register(shutil.rmtree, os.environ["SPROUT_BENCH_HOME"], ignore_errors=True)
os.environ["SPROUT_HOME"] = os.environ["SPROUT_BENCH_HOME"]
os.environ["DJANGO_SETTINGS_MODULE"] = "sprout_site.settings"
for name in ("DATABASE_URL", "CELERY_BROKER_URL"):
    os.environ.pop(name, None)
django.setup()
call_command("migrate", verbosity=0, skip_checks=True)
