"""Deciding on submissions and recording them whole, before anyone hears the result."""

from collections.abc import Sequence

from django.db import transaction

from assistant.confessing import confession_for
from assistant.models import Query, Retrieval
from assistant.settings import ProjectSettings
from assistant.submissions import Submission
from calibration.deciding import decide
from calibration.models import Judgement, Origin, Project, Review
from confessions.models import Confession


@transaction.atomic  # The models have run by now, so no lock waits on them.
def record(
    project: Project,
    settings: ProjectSettings,
    submissions: Sequence[Submission],
    *,
    origin: Origin = Origin.LIVE,
) -> list[Query]:
    """Store each one's Decision, Query, Retrievals and Confession, all or nothing.

    `settings` are the ones that the submissions were made under.
    """
    # Only live drafts: vetoing the known errors of a labelled file would certify on what is left.
    if origin == Origin.LIVE and settings.veto_judged_wrong:
        submissions = _veto_judged_wrong(project, submissions)
    decisions = decide(project, settings.pipeline(), submissions, origin=origin)
    queries, retrievals, confessions = [], [], []
    for submission, decision in zip(submissions, decisions, strict=True):
        query = Query(
            decision=decision,
            subject=submission.subject,
            external_id=submission.external_id,
            digest=submission.digest,
            question=submission.question,
            draft=submission.draft,
            citations=[citation.model_dump() for citation in submission.citations],
            details=submission.details,
        )
        queries.append(query)
        retrievals += [Retrieval(query=query, **dict(found)) for found in submission.retrievals]
        if submission.draft is not None or submission.no_draft:  # A bare prediction has no text.
            report = confession_for(submission, decision)
            confessions.append(Confession(decision=decision, report=report.model_dump()))
    Query.objects.bulk_create(queries)
    Retrieval.objects.bulk_create(retrievals)
    Confession.objects.bulk_create(confessions)
    return queries


def _veto_judged_wrong(project: Project, submissions: Sequence[Submission]) -> list[Submission]:
    digests = {submission.digest for submission in submissions} - {""}
    same = Query.objects.filter(digest__in=digests).values("pk")
    judged = Review.objects.filter(pk__in=same, value__in=[Judgement.CORRECT, Judgement.INCORRECT])
    # The latest verdict wins, so that a draft which has become right is let through again.
    latest = {
        digest: value
        for digest, value, project_id in judged.order_by("verdict_id").values_list(
            "decision__query__digest", "value", "project_id"
        )
        if project_id == project.id
    }
    return [
        submission.model_copy(update={"vetoes": [*submission.vetoes, "judged_wrong"]})
        if latest and latest.get(submission.digest) == Judgement.INCORRECT
        else submission
        for submission in submissions
    ]
