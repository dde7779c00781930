from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser
from tqdm import tqdm

from assistant.decisions.recording import record
from assistant.decisions.responses import show_decision
from assistant.decisions.terminal import decision_line
from assistant.kinds.external import gate_settings, item_from_row, weigh
from calibration.command import SproutCommand, find_project
from sprout_core.batches import batched
from sprout_core.tables import read_items


class Command(SproutCommand):
    help = "Decide on a file of another assistant's answers, or of a classifier's predictions."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("file", metavar="FILE", type=Path)

    def handle(self, *args: Any, **options: Any) -> None:
        project = find_project(options["name"])
        settings = gate_settings(project)
        rows = read_items(options["file"])
        # Every row is checked and weighed before any is stored.
        items = [item_from_row(settings, row) for row in rows]
        self.tell(*rows.notices)
        weighed = [weigh(settings, item) for item in tqdm(items, "Checking", delay=2, unit="item")]
        for batch in batched(weighed):
            for query in record(project, settings, batch):
                decision = show_decision(query, with_draft=True)
                self.emit(decision, [decision_line(decision)])
