from typing import Any

from django.core.management.base import CommandParser

from assistant.api.otlp.inbox import count_traces
from calibration.command import SproutCommand, find_project


class Command(SproutCommand):
    help = "Show what became of the last day's OpenTelemetry traces, and why."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME")

    def handle(self, *args: Any, **options: Any) -> None:
        counts = count_traces(find_project(options["name"]))
        lines = [f"{row.traces:>7,}  {row.state}: {row.explanation}" for row in counts.states]
        if counts.late_spans:
            lines.append(
                f"Spans that came after their trace was decided: {counts.late_spans:,}. "
                "A longer SPROUT_TRACE_WAIT_SECONDS would wait for them."
            )
        self.emit(counts, lines or ["No trace has come in the last day."])
