"""The kind of project that gates another assistant's answers."""

from collections.abc import Mapping
from typing import Any

from assistant.kinds.registry import ProjectKind
from assistant.kinds.requests import GateItem, LoggedAnswer
from assistant.kinds.settings import ExternalSettings
from assistant.kinds.submissions import Submission
from calibration.models import Project
from sprout_core.errors import InputError
from sprout_core.validation import parse


class ExternalKind(ProjectKind):
    settings_class = ExternalSettings
    description = "External: your app sends its own answers"
    input_field = "question"
    input_hint = "one of your assistant's answers"

    def parse(self, fields: Any, *, logged: bool = False) -> LoggedAnswer:
        if isinstance(fields, Mapping) and fields.keys() & {"probabilities", "logits", "members"}:
            raise InputError("Probabilities by class need a project of the kind classifier.")
        return parse(LoggedAnswer if logged else GateItem, fields)

    def gather_evidence(
        self, project: Project, settings: ExternalSettings, request: LoggedAnswer
    ) -> Submission:
        # Not at the top: most commands want only the kind's settings.
        from assistant.kinds.external_evidence import answer_evidence

        return answer_evidence(request, settings)
