from argparse import Namespace
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from calibration.command import CHECK_FAILED, SproutCommand
from sprout_site.ops.backups.archive import Backup, back_up


class Command(SproutCommand):
    help = "Write the database and the secret key to one file, and verify the ledgers in it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path, help="a new ZIP file")

    def needs_database(self, options: Namespace) -> bool:
        return False  # A backup before an upgrade must not migrate.

    def handle(self, *args: Any, **options: Any) -> None:
        backup = back_up(options["file"])
        self.conclude(backup, f"Wrote {backup.file}. It holds the secret key and personal text.")

    def conclude(self, backup: Backup, done: str) -> None:
        lines = [
            ledger.sentence() if ledger.ok else f"{ledger.project}: {ledger.sentence()}"
            for ledger in backup.ledgers
        ]
        self.emit(backup, [*lines, done])
        self.tell(*backup.notices)
        if not all(ledger.ok for ledger in backup.ledgers):
            message = "A ledger failed its check. It was copied as it is."
            raise CommandError(message, returncode=CHECK_FAILED)
