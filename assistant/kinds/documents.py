"""The kind of project in which Sprout answers from its documents."""

from typing import Any

from assistant.answers.drafts import write_draft
from assistant.kinds.citations import locate
from assistant.kinds.findings import inspect_draft
from assistant.kinds.recognition import with_recognition
from assistant.kinds.registry import ProjectKind
from assistant.kinds.requests import AskRequest
from assistant.kinds.settings import DocumentsSettings
from assistant.kinds.submissions import Place, Submission, Trace
from assistant.kinds.written import write_answer
from assistant.search.settings import index_key
from assistant.search.shelves import corpus_of
from calibration.models import Action, Decision, Project
from calibration.policy.rules import REASONS
from confessions.reports import Finding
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


def draft_answer(project: Project, settings: DocumentsSettings, request: AskRequest) -> Submission:
    draft = write_draft(
        request.question,
        corpus_of(project, index_key(settings), request.groups),
        settings,
        earlier=[turn.content for turn in request.history if turn.role == "user"],
        language=request.language.partition("-")[0] or None,
    )
    citations = locate(draft.citations)
    findings: list[Finding] = []
    unchecked: list[str] = []
    if draft.text:
        quoted = " ".join(c.quote for c in citations[: len(citations) - len(draft.rivals)])
        findings, unchecked = inspect_draft(request.question, draft.text, quote=quoted)
    sides = [draft.disputed, *(rival.citation for rival in draft.rivals)] if draft.disputed else []
    understood = {
        "searched": draft.searched,
        "respelled": draft.respelled,
        "groups": request.groups,
    }
    for typed, meant in draft.respelled.items():
        unchecked.append(f"Took “{typed}” to mean “{meant}”.")
    submission = Submission(
        question=request.question,
        draft=draft.text,
        highlight=draft.highlight,
        history=request.history,
        related=[Place(**cited.model_dump(exclude={"quote"})) for cited in locate(draft.related)],
        no_draft=draft.reason,
        evidence=draft.evidence,
        vetoes=list(draft.vetoes),
        citations=citations,
        conflict=locate(sides),
        retrievals=draft.retrievals,
        findings=findings,
        unchecked=unchecked,
        details={name: value for name, value in understood.items() if value},
        words=len(request.question.split()),
        **request.context() | {"language": request.language or draft.language},
    )
    submission = with_recognition(submission)
    if draft.text and settings.generator_url:
        return with_recognition(write_answer(submission, settings))
    return submission
