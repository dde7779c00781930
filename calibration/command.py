"""What every `sprout` command shares: --json, exit statuses and safe printing."""

import json
import re
from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from pydantic import BaseModel

from calibration.models import Project
from sprout_core.errors import InputError, UnavailableError

ACTOR = "command line"
CHECK_FAILED = 1
BAD_INPUT = 2

# Control characters, bar the tab and the newline: a document must not drive the terminal.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class SproutCommand(BaseCommand):
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def needs_database(self, options: Namespace) -> bool:
        return True

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.add_argument("--json", action="store_true", help="print JSON, for programs")
        return parser

    def execute(self, *args: Any, **options: Any) -> str | None:
        self.as_json = options["json"]
        self.stderr.style_func = None
        try:
            return super().execute(*args, **options)
        except (InputError, UnavailableError) as error:
            raise CommandError(printable(str(error)), returncode=BAD_INPUT) from error

    def emit(self, record: BaseModel | dict[str, Any], lines: Iterable[str]) -> None:
        """Print `record` as one line of JSON with --json, and otherwise `lines`, for people."""
        if self.as_json:
            data = record.model_dump(mode="json") if isinstance(record, BaseModel) else record
            self.stdout.write(json.dumps(data, allow_nan=False))
        else:
            self.stdout.write(printable("\n".join(lines)) + "\n", ending="")

    def tell(self, *notices: str) -> None:
        for notice in notices:
            self.stderr.write(printable(notice))


def printable(text: str) -> str:
    return _CONTROLS.sub("\ufffd", text)


def find_project(name: str) -> Project:
    project = Project.objects.filter(name=printable(name)).first()
    if project is None:
        known = ", ".join(Project.objects.values_list("name", flat=True)[:20]) or "none yet"
        raise InputError(
            f"There is no project {name!r} (projects: {known}). `sprout project NAME` creates one."
        )
    return project
