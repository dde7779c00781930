"""Which verdicts may train a Fit, and which may certify it or estimate an error rate."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db.models import Min, QuerySet

from calibration.models import Fold, Judgement, Project, Review
from calibration.models.guarantee import LabelSource

TRAIN_SHARE = 0.25
AUDIT_TAKES_OVER = 300
CERTIFYING_WINDOW = 5_000
TRAINING_WINDOW = 20_000


class Label(NamedTuple):
    """A decision's evidence with its current verdict. `unsure` is not correct."""

    verdict_id: int
    judge: str
    correct: bool
    evidence: dict[str, float]
    vetoed: bool
    fold: str


@dataclass(frozen=True)
class FairSample:
    """Reviews that are a fair sample of the traffic, newest first."""

    source: LabelSource
    reviews: QuerySet[Review]


def audit_reviews(project: Project) -> QuerySet[Review]:
    """Audit items up to the first that is still open, newest draw first.

    Stopping there keeps reviewers from shaping the sample by skipping the hard items.
    """
    drawn = Review.objects.filter(project=project, draw__isnull=False)
    first_open = drawn.filter(open=True).aggregate(first=Min("draw"))["first"]
    counted = drawn if first_open is None else drawn.filter(draw__lt=first_open)
    # An item that is drawn after the look above is open, and so has no verdict yet.
    return counted.filter(verdict__isnull=False).order_by("-draw")


def fair_sample(
    project: Project,
    *,
    fingerprint: str | None = None,
    since: datetime | None = None,
    imports: bool = True,
) -> FairSample:
    """The audit labels, or the imported ones while audit labels are few. Never both."""
    audit = audit_reviews(project)
    imported = Review.objects.filter(project=project, fair=True).order_by("-decision_id")
    conditions = {"decision__fingerprint": fingerprint, "decision__created_at__gt": since}
    conditions = {name: value for name, value in conditions.items() if value is not None}
    audit, imported = audit.filter(**conditions), imported.filter(**conditions)
    if imports and audit[:AUDIT_TAKES_OVER].count() < AUDIT_TAKES_OVER and imported.exists():
        return FairSample("import", imported)
    return FairSample("audit", audit)


def certifying_sample(project: Project, fingerprint: str) -> FairSample:
    """The fair sample, less what a pin or a revocation rules out."""
    cuts = [moment for moment in (project.pinned_at, project.revoked_at) if moment]
    return fair_sample(
        project,
        fingerprint=fingerprint,
        since=max(cuts, default=None),
        imports=project.revoked_at is None,  # A log imported later may still be an old log.
    )


def training_reviews(project: Project, fingerprint: str) -> QuerySet[Review]:
    """Every judged decision of this pipeline, fair or not, newest first."""
    return Review.objects.filter(
        project=project,
        verdict__isnull=False,
        decision__fingerprint=fingerprint,
        decision__has_draft=True,
    ).order_by("-decision_id")


def load_labels(reviews: QuerySet[Review], limit: int, *, fold: Fold | None = None) -> list[Label]:
    if fold:
        reviews = reviews.filter(decision__fold=fold)
    rows = reviews.values_list(
        "verdict_id",
        "verdict__judge",
        "value",
        "decision__evidence",
        "decision__vetoes",
        "decision__fold",
    )[:limit]
    return [
        Label(verdict_id, judge, value == Judgement.CORRECT, evidence, bool(vetoes), row_fold)
        for verdict_id, judge, value, evidence, vetoes, row_fold in rows
    ]
