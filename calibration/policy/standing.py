"""Where a project stands now: its status, why, and what to do next.

Every page, route, command and card tells this one story.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, QuerySet, Subquery

from calibration.models import Decision, Policy, Project, Source, Verdict
from calibration.models.guarantee import Guarantee
from calibration.policy.current import policy_in_force
from calibration.policy.pipeline import Pipeline


class Step(NamedTuple):
    advice: str
    button: str
    page: str  # Of the admin.


@dataclass(frozen=True)
class Standing:
    project: Project
    policy: Policy
    guarantee: Guarantee  # Its `sentence()` gives the status and why.
    lacks_documents: bool

    @cached_property
    def step(self) -> Step:
        known: Any = self.project
        if not hasattr(known, "has_decisions"):
            known = with_progress(Project.objects.filter(pk=known.pk)).get()
        judged = known.judged_by not in (None, Source.FEEDBACK)
        new_verdicts = judged and known.judged_at > self.policy.created_at
        return _next_step(self, has_decisions=known.has_decisions, new_verdicts=new_verdicts)

    @property
    def caveat(self) -> str:
        """What overrides the Policy, if anything does."""
        settings = self.project.loop
        if settings.paused:
            return "Paused: it abstains on everything."
        if settings.strict and self.guarantee.status != "certified":
            return "Strict, and not certified: it withholds every answer."
        return "Strict: it withholds flagged answers." if settings.strict else ""


def standing_of(
    project: Project,
    pipeline: Pipeline,
    policy: Policy | None = None,
    *,
    lacks_documents: bool = False,
) -> Standing:
    """`policy` is the one in force, if the caller has it already."""
    policy = policy or policy_in_force(project)
    return Standing(project, policy, policy.guarantee_for(pipeline.fingerprint), lacks_documents)


def with_progress(projects: QuerySet[Project]) -> QuerySet[Project]:
    """Adds what a next step depends on, so that a list of projects needs no query for each."""
    verdicts = Verdict.objects.filter(project=OuterRef("pk")).order_by("-id")
    return projects.annotate(
        judged_at=Subquery(verdicts.values("created_at")[:1]),
        judged_by=Subquery(verdicts.values("source")[:1]),
        has_decisions=Exists(Decision.objects.filter(project=OuterRef("pk"))),
    )


def _next_step(standing: Standing, *, has_decisions: bool, new_verdicts: bool) -> Step:
    guarantee = standing.guarantee
    if standing.project.loop.paused:
        return Step("Resume it when you are ready.", "Open the policies", "policies")
    if standing.lacks_documents:
        return Step("It has nothing to answer from yet.", "Upload documents", "documents")
    if not has_decisions:
        return Step("It has decided nothing yet.", "Try it", "try")
    if guarantee.status == "stale":
        return Step("Re-fit it for the pipeline as it is now.", "Open the policies", "policies")
    if guarantee.status == "certified":
        return Step("Review a little each day, so that any drift shows.", "Review", "review")
    if standing.policy.objective == "manual":
        advice = "Only a threshold that a re-fit chooses can be certified."
        return Step(advice, "Choose an objective", "curve")
    if guarantee.status == "revoked":
        advice = "Review new decisions: only those can earn the guarantee back."
        return Step(advice, "Review", "review")
    if new_verdicts:
        advice = "New verdicts count from the next re-fit: tonight's, or one that you start now."
        return Step(advice, "Open the policies", "policies")
    if guarantee.labels_needed:
        roughly = "about" if guarantee.answered else "at least"
        return Step(f"Review {roughly} {guarantee.labels_needed:,} more items.", "Review", "review")
    advice = "More reviews are unlikely to help. Improve the answers, or allow more error."
    return Step(advice, "See the trade-off", "curve")
