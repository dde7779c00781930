import io
import sys
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from assistant.responses import queries_of
from calibration.command import SproutCommand, find_project, printable
from calibration.errors import InputError
from sprout_site.exporting import FORMATS, export_lines


class Command(SproutCommand):
    help = "Write a project's decisions, with their text and verdicts, as JSON Lines or CSV."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument(
            "--format", choices=list(FORMATS), help="default: csv for a .csv file, otherwise jsonl"
        )
        parser.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")

    def handle(self, *args: Any, **options: Any) -> None:
        out: Path | None = options["out"]
        format = options["format"] or ("csv" if out and out.suffix.lower() == ".csv" else "jsonl")
        if self.as_json and format == "csv" and out is None:
            raise InputError("--json and --format csv both want standard output: add --out FILE.")
        lines = export_lines(queries_of(find_project(options["name"])), format)
        if out is None:
            if isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8")
            for line in lines:
                # A file or a pipe gets the text as it is; a terminal must not be driven by it.
                safe = printable(line.replace("\r\n", "\n")) if self.stdout.isatty() else line
                self.stdout.write(safe, ending="")
            return
        count = -1 if format == "csv" else 0
        try:
            with out.open("w", encoding="utf-8", newline="") as file:
                for line in lines:
                    file.write(line)
                    count += 1
        except OSError as error:
            raise InputError(f"{out} cannot be written: {error.strerror}.") from None
        self.emit({"file": str(out), "decisions": count}, [f"Wrote {count:,} decisions to {out}."])
