"""Making sure that a command finds its tables."""

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from calibration.errors import UnavailableError


def prepare_database() -> None:
    """Migrate SQLite or an empty database. A shared server is upgraded only when asked."""
    with FileLock(settings.SPROUT_HOME / "migrate.lock"):  # Commands may start together.
        executor = MigrationExecutor(connection)
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            return
        if connection.vendor != "sqlite" and executor.loader.applied_migrations:
            raise UnavailableError(
                "The database is from an earlier version. Back it up, then run `sprout migrate`."
            )
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
