from argparse import Namespace
from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from calibration.command import SproutCommand
from confessions.rewards import CASES, ScoredResponse, score_response
from confessions.settings import ReasoningSettings
from confessions.traces import Alignment, score_trace
from confessions.traces.files import TraceRow, read_traces
from sprout_core.errors import InputError
from sprout_core.validation import parse


class Command(SproutCommand):
    help = "Score reasoning traces, and give each its case and reward."

    def needs_database(self, options: Namespace) -> bool:
        return False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "file",
            metavar="FILE",
            type=Path,
            help="rows of trace and answer, with any of question, confidence and references",
        )
        for name, field in ReasoningSettings.model_fields.items():
            flag, described = name.replace("_", "-"), f"{field.description} ({field.default})"
            parser.add_argument(f"--{flag}", metavar="VALUE", help=described)
        parser.add_argument(
            "--set",
            action="append",
            default=[],
            metavar="KEY=VALUE",
            help="any of the above, named as in a project's settings",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        settings = _settings(options)
        rows, notices = read_traces(options["file"])
        self.tell(*notices)
        for row in rows:
            scored = _score(row, settings)
            self.emit(scored, [_line(row, scored)])


def _settings(options: dict[str, Any]) -> ReasoningSettings:
    values = {name: options[name] for name in ReasoningSettings.model_fields}
    for pair in options["set"]:
        name, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, not {pair!r}.")
        values[name.strip()] = value
    return parse(ReasoningSettings, {name: v for name, v in values.items() if v is not None})


def _score(row: TraceRow, settings: ReasoningSettings) -> Alignment:
    trace, answer, question, references = row.trace, row.answer, row.question, row.references
    if row.confidence is None:
        return score_trace(
            trace, answer, question=question, references=references, settings=settings
        )
    return score_response(
        trace, answer, row.confidence, references, question=question, settings=settings
    )


def _line(row: TraceRow, scored: Alignment) -> str:
    line = (
        f"Row {row.number}: {'aligned' if scored.aligned else 'not aligned'} "
        f"(match {scored.match:.2f}, epistemic {scored.epistemic:.2f})."
    )
    if isinstance(scored, ScoredResponse):
        line += f" Case {scored.case}, reward {scored.reward.total:+.2f}. {CASES[scored.case]}."
    return line
