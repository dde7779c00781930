from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from assistant.batches import batched
from assistant.gating import gate_settings, item_from_row, weigh
from assistant.printing import decision_line
from assistant.recording import record
from assistant.responses import show_decision
from calibration.command import SproutCommand, find_project
from calibration.tables import read_items


class Command(SproutCommand):
    help = "Decide on a file of another assistant's answers."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("file", metavar="FILE", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        project = find_project(options["name"])
        settings = gate_settings(project)
        rows = read_items(options["file"])
        items = [item_from_row(row) for row in rows]  # A bad row stops all, before any is stored.
        self.tell(*rows.notices)
        for batch in batched(items):
            for query in record(project, settings, [weigh(item) for item in batch]):
                decision = show_decision(query, with_draft=True)
                self.emit(decision, [decision_line(decision)])
