from typing import Any

from django.core.management.base import CommandParser

from calibration.command import ACTOR, SproutCommand, find_project
from sprout_core.strings import clean
from sprout_core.validation import parse
from sprout_site.audit.erasure import ErasureRequest, erase_subject


class Command(SproutCommand):
    help = "Erase one person's text from a project. This cannot be undone."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--subject", required=True, help="whose data to erase")

    def handle(self, *args: Any, **options: Any) -> None:
        request = parse(ErasureRequest, {"subject": clean(options["subject"])})
        erased = erase_subject(find_project(options["name"]), request, actor=ACTOR)
        self.emit(erased, [erased.sentence()])
