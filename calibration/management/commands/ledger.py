from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from calibration.command import CHECK_FAILED, SproutCommand, find_project, printable
from calibration.ledger.files import check_project, read_checkpoint
from calibration.ledger.stored import checkpoint, verify_ledger
from calibration.ledger.verification import Verification


class Command(SproutCommand):
    help = "Verify a project's ledger, or print a signed checkpoint of it."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("duty", choices=["verify", "checkpoint"])
        add_checkpoints(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        project = find_project(options["name"])
        if options["duty"] == "checkpoint":
            signed = checkpoint(project)
            self.emit(signed, [signed.model_dump_json(indent=2)])
            return
        checkpoints = [read_checkpoint(path) for path in options["checkpoint"]]
        check_project(project.name, checkpoints)
        conclude(self, verify_ledger(project, checkpoints))


def add_checkpoints(parser: CommandParser) -> None:
    parser.add_argument(
        "--checkpoint",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="an earlier checkpoint, against which a truncated or rebuilt chain shows",
    )


def conclude(command: SproutCommand, result: Verification) -> None:
    command.emit(result, [result.sentence()])
    if result.fault:
        raise CommandError(printable(result.fault.message), returncode=CHECK_FAILED)
