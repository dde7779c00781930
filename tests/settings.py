"""The product's settings, in a home that is thrown away."""

import atexit
import os
import shutil
import tempfile

_home = tempfile.mkdtemp(prefix="sprout-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
os.environ["SPROUT_HOME"] = _home
os.environ.pop("CELERY_BROKER_URL", None)

from sprout_site.settings import *  # noqa: E402, F403
from sprout_site.settings import DATABASES  # noqa: E402

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    # A file, not memory, so that threads contend for real locks.
    DATABASES["default"]["TEST"] = {"NAME": f"{_home}/test.sqlite3"}
DATABASES["default"]["CONN_MAX_AGE"] = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # Otherwise every test client lists all static files first.
