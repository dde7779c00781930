from typing import Any

from django.core.management.base import CommandParser

from assistant.decisions.terminal import policy_lines
from assistant.evaluation.references import relearn
from assistant.kinds.settings import pipeline_of
from calibration.command import ACTOR, SproutCommand, find_project
from calibration.policy.current import describe_policy


class Command(SproutCommand):
    help = "Re-fit the confidence from the verdicts, and certify the error rate."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", metavar="NAME")

    def handle(self, *args: Any, **options: Any) -> None:
        project = find_project(options["name"])
        new = relearn(project, actor=ACTOR)
        policy = describe_policy(project, new, pipeline_of(project).fingerprint)
        self.emit(policy, policy_lines(policy))
