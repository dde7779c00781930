"""What a kind of project provides, and where each kind is."""

from functools import cache
from typing import TYPE_CHECKING, Any, Protocol

from django.utils.module_loading import import_string

from calibration.models import Decision, Kind, Project

if TYPE_CHECKING:
    from assistant.kinds.requests import Request
    from assistant.kinds.settings import ProjectSettings
    from assistant.kinds.submissions import Submission, Trace

# By path, so that a process loads only the kinds that it meets.
KINDS: dict[str, str] = {
    Kind.DOCUMENTS: "assistant.kinds.documents.DocumentsKind",
    Kind.EXTERNAL: "assistant.kinds.external.ExternalKind",
    Kind.CLASSIFIER: "assistant.kinds.classifier.ClassifierKind",
}


class ProjectKind(Protocol):
    """One way to gather evidence. A method's `settings` are of the kind's `settings_class`."""

    settings_class: "type[ProjectSettings]"  # Its `pipeline()` has the fingerprint and default Fit.
    description: str  # For choosing a kind.
    input_field: str  # The request's field that a reviewer sees above the draft.
    input_hint: str  # Completes "Enter ...".
    has_documents: bool = False  # If so it takes `ask`, and otherwise `gate`.

    def parse(self, fields: Any, *, logged: bool = False) -> "Request":
        """Check a request's body, or raise InputError. A `logged` one may say less."""

    def gather_evidence(self, project: Project, settings: Any, request: Any) -> "Submission":
        """Run the models on what `parse` gave. A signal that cannot be had stays missing."""

    def trace(self, submission: "Submission", decision: Decision, settings: Any) -> "Trace | None":
        """The reasoning to keep with the decision."""
        return submission.trace


@cache
def kind_named(name: str) -> ProjectKind:
    kind: ProjectKind = import_string(KINDS[name])()
    return kind


def kind_of(project: Project) -> ProjectKind:
    return kind_named(project.kind)
