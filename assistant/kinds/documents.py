"""The kind of project in which Sprout answers from its documents."""

from typing import Any

from assistant.kinds.registry import ProjectKind
from assistant.kinds.requests import AskRequest
from assistant.kinds.settings import DocumentsSettings
from assistant.kinds.submissions import Submission, Trace
from calibration.models import Action, Decision, Project
from calibration.policy.rules import REASONS
from sprout_core.validation import parse


class DocumentsKind(ProjectKind):
    settings_class = DocumentsSettings
    description = "Documents: Sprout answers from your files"
    input_field = "question"
    input_hint = "a question"
    has_documents = True

    def parse(self, fields: Any, *, logged: bool = False) -> AskRequest:
        return parse(AskRequest, fields)

    def gather_evidence(
        self, project: Project, settings: DocumentsSettings, request: AskRequest
    ) -> Submission:
        # Not at the top: most commands want only the kind's settings.
        from assistant.kinds.documents_evidence import draft_answer

        return draft_answer(project, settings, request)

    def trace(
        self, submission: Submission, decision: Decision, settings: DocumentsSettings
    ) -> Trace:
        """The steps that Sprout really took to answer, scored like any other trace."""
        found, read = len(submission.retrievals), sum(hit.read for hit in submission.retrievals)
        steps = (
            [f"I searched the documents, found {found} passages and read {read}."] if found else []
        )
        steps += [f"{cited.place} says: “{cited.quote}”" for cited in submission.citations]
        if decision.reason == "low_confidence":
            below = f"{decision.confidence:.2f} is below {decision.policy.abstain_threshold:.2f}"
            steps.append(f"The confidence of {below}, so I cannot tell.")
        elif decision.action == Action.ABSTAIN:
            steps.append(f"{REASONS[decision.reason].removesuffix('.')}, so I cannot tell.")
        else:
            steps.append(f"So the answer is {submission.draft}")
        answer = "" if decision.action == Action.ABSTAIN else submission.draft or ""
        return Trace.scored(" ".join(steps), answer, submission.question, settings)
