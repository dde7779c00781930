from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from sprout_site.management.commands import backup
from sprout_site.ops.backups.archive import restore


class Command(backup.Command):
    help = "Fill an empty installation from a backup, and verify its ledgers."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path, help="what `sprout backup` wrote")

    def handle(self, *args: Any, **options: Any) -> None:
        restored = restore(options["file"])
        self.conclude(
            restored,
            f"Restored Sprout as of {restored.made_at:%Y-%m-%d %H:%M} UTC. Text erased and keys "
            "revoked since then are back.",
        )
