from argparse import Namespace
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from calibration.command import SproutCommand
from calibration.ledger.files import read_checkpoint, verify_file
from calibration.management.commands.ledger import add_checkpoints, conclude


class Command(SproutCommand):
    help = "Verify an exported ledger, and recompute its bounds, with no database."

    def needs_database(self, options: Namespace) -> bool:
        return False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)
        add_checkpoints(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        checkpoints = [read_checkpoint(path) for path in options["checkpoint"]]
        conclude(self, verify_file(options["file"], checkpoints))
