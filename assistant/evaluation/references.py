"""Asking questions that have reference answers, scoring the drafts, and learning from them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from django.db import transaction

from assistant.decisions.ask import request_from_row
from assistant.decisions.recording import record
from assistant.evaluation.grading import is_right
from assistant.kinds.documents import draft_answer
from assistant.kinds.projects import documents_settings
from assistant.kinds.requests import AskRequest
from assistant.kinds.settings import DocumentsSettings, pipeline_of
from assistant.kinds.submissions import Submission
from assistant.models import ReferenceQuestion
from assistant.search.library import current_documents
from calibration.models import Decision, Origin, Policy, Project, Source
from calibration.policy.refit import refit
from calibration.review.verdicts import record_labels
from sprout_core.batches import batched
from sprout_core.errors import InputError
from sprout_core.tables import QuestionRow


@dataclass(frozen=True)
class Graded:
    decision: Decision
    answerable: bool
    right: bool
    learned: bool


def reference_from_row(project: Project, path: Path, row: QuestionRow) -> ReferenceQuestion:
    request = request_from_row(path, row)
    return ReferenceQuestion(
        project=project,
        key=row.key,
        source=path.name[:190],
        subject=request.subject,
        request=request.model_dump(exclude_defaults=True),
        answers=row.answers,
        evidence=row.evidence,
        facts=row.facts,
    )


def evaluate(
    project: Project, references: Iterable[ReferenceQuestion], *, learn: bool
) -> list[Graded]:
    """Ask and grade each question. With `learn`, keep it, and its grade as a fair verdict.

    Nothing is stored until all are asked: the first half of a file is no fair sample.
    """
    settings = documents_settings(project)
    if not current_documents(project).exists():
        raise InputError(
            f"{project} has no documents yet: `sprout ingest {project} PATH` adds some."
        )
    drafted = [
        (reference, draft_answer(project, settings, AskRequest.model_validate(reference.request)))
        for reference in references
    ]
    with transaction.atomic():
        project.lock()
        return [
            graded
            for batch in batched(drafted)
            for graded in _store(project, settings, batch, learn=learn)
        ]


def relearn(project: Project, *, actor: str, night: date | None = None) -> Policy:
    """Re-fit, first asking any reference question that this pipeline has not yet been asked."""
    fingerprint = pipeline_of(project).fingerprint
    unasked = []
    for batch in batched(ReferenceQuestion.objects.filter(project=project).order_by("id")):
        asked = _asked(project, batch, fingerprint)
        unasked += [reference for reference in batch if _key(reference, fingerprint) not in asked]
    if unasked and current_documents(project).exists():
        evaluate(project, unasked, learn=True)
    return refit(project, pipeline_of(project), actor=actor, night=night)


def _store(
    project: Project,
    settings: DocumentsSettings,
    drafted: Sequence[tuple[ReferenceQuestion, Submission]],
    *,
    learn: bool,
) -> list[Graded]:
    fingerprint = settings.pipeline().fingerprint
    references = [reference for reference, _ in drafted]
    asked = _asked(project, references, fingerprint)
    submissions = [
        submission.changed(key=key)
        if learn and (key := _key(reference, fingerprint)) not in asked
        else submission
        for reference, submission in drafted
    ]
    graded = []
    labels: dict[str, list[tuple[Decision, bool, str]]] = {}
    queries = record(project, settings, submissions, origin=Origin.EVALUATION)
    for reference, query in zip(references, queries, strict=True):
        quote = query.citations[0]["quote"] if query.citations else None
        right = is_right(query.draft, quote, reference.answers, reference.evidence, reference.facts)
        learned = query.decision.key is not None and query.decision.has_draft
        answerable = bool(reference.answers or reference.facts)
        graded.append(Graded(query.decision, answerable, right, learned))
        if learned:
            labels.setdefault(reference.source, []).append((query.decision, right, ""))
    for source, found in labels.items():
        judge = f"reference:{source}"
        record_labels(project, found, source=Source.REFERENCE, judge=judge, fair=True)
    if learn:
        unsaved = [reference for reference in references if reference.pk is None]
        ReferenceQuestion.objects.bulk_create(unsaved, ignore_conflicts=True)
    return graded


def _key(reference: ReferenceQuestion, fingerprint: str) -> str:
    return f"reference:{reference.key}:{fingerprint}"


def reference_key(decision_key: str) -> str:
    """The key of the reference question that a decision answered, or else an empty one."""
    kind, _, rest = decision_key.partition(":")
    return rest.partition(":")[0] if kind == "reference" else ""


def _asked(
    project: Project, references: Sequence[ReferenceQuestion], fingerprint: str
) -> set[str | None]:
    keys = [_key(reference, fingerprint) for reference in references]
    return set(Decision.objects.filter(project=project, key__in=keys).values_list("key", flat=True))
