import io
import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from assistant.decisions.responses import queries_of
from calibration.command import SproutCommand, find_project, printable
from calibration.ledger.files import ledger_lines
from calibration.ledger.stored import checkpoint, read_links
from sprout_core.errors import InputError
from sprout_site.audit.export import FORMATS, export_lines


class Command(SproutCommand):
    help = "Write a project's decisions, with their text and verdicts, as JSON Lines or CSV."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument(
            "--format",
            choices=[*FORMATS, "ledger"],
            help="default: csv for a .csv file, otherwise jsonl; ledger is the whole chain",
        )
        parser.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")

    def handle(self, *args: Any, **options: Any) -> None:
        out: Path | None = options["out"]
        format = options["format"] or ("csv" if out and out.suffix.lower() == ".csv" else "jsonl")
        if self.as_json and format == "csv" and out is None:
            raise InputError("--json and --format csv both want standard output: add --out FILE.")
        project = find_project(options["name"])
        if format == "ledger":
            lines, noun = ledger_lines(checkpoint(project), read_links(project)), "records"
        else:
            lines, noun = export_lines(queries_of(project), format), "decisions"
        if out is None:
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8")
            for line in lines:
                # A file or a pipe gets the text as it is; a terminal must not be driven by it.
                safe = printable(line.replace("\r\n", "\n")) if self.stdout.isatty() else line
                self.stdout.write(safe, ending="")
            return
        count = 0 if format == "jsonl" else -1  # The others open with a header.
        try:
            with out.open("w", encoding="utf-8", newline="") as file:
                for line in lines:
                    file.write(line)
                    count += 1
        except OSError as error:
            raise InputError(f"{out} cannot be written: {error.strerror}.") from None
        self.emit({"file": str(out), noun: count}, [f"Wrote {count:,} {noun} to {out}."])
