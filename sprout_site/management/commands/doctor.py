from argparse import Namespace
from typing import Any

from django.core.management.base import CommandError, CommandParser

from calibration.command import CHECK_FAILED, SproutCommand
from sprout_core.text.wording import counted
from sprout_site.doctor.checks import CHECKS, examine


class Command(SproutCommand):
    help = "Check all that Sprout needs, and say what to do about each fault."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--only", choices=CHECKS, action="append", help="make this check alone; may be repeated"
        )

    def needs_database(self, options: Namespace) -> bool:
        return False  # It must report a database that is down or outdated.

    def handle(self, *args: Any, **options: Any) -> None:
        results, lines = list(examine(options["only"] or CHECKS)), []
        for result in results:
            lines.append(f"{result.status:<9}{result.check:<11}{result.found}")
            if result.advice:
                lines.append(f"{'':<20}{result.advice}")
        faults = sum(result.status == "fault" for result in results)
        self.emit({"ok": not faults, "checks": [result.model_dump() for result in results]}, lines)
        if faults:
            raise CommandError(f"Found {counted(faults, 'fault')}.", returncode=CHECK_FAILED)
