from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from calibration.command import CHECK_FAILED, SproutCommand
from sprout_site.ops.move import move_from


class Command(SproutCommand):
    help = "Copy an SQLite installation into the empty PostgreSQL database in DATABASE_URL."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "file", type=Path, nargs="?", help="default: sprout.sqlite3 in SPROUT_HOME"
        )
        parser.add_argument(
            "--despite-faults", action="store_true", help="keep the copy even if a ledger fails"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        path = options["file"] or settings.SPROUT_HOME / "sprout.sqlite3"
        move = move_from(path, despite_faults=options["despite_faults"])
        lines = [
            ledger.sentence() if ledger.ok else f"{ledger.project}: {ledger.sentence()}"
            for ledger in move.ledgers
        ]
        if move.moved:
            lines.append(f"Copied {move.rows:,} rows. Keep DATABASE_URL set from now on.")
            lines.append("Give other machines the same secret key, as SPROUT_SECRET_KEY.")
        self.emit(move, lines)
        if not move.moved:
            raise CommandError(
                "A ledger failed its check, so nothing was moved. If the file has the same fault, "
                "--despite-faults moves it as it is.",
                returncode=CHECK_FAILED,
            )
