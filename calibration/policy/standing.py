"""Where a project stands now: its status, why, and what to do next.

Every page, route, command and card tells this one story.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, QuerySet, Subquery
from pydantic import Field

from calibration.models import Decision, Policy, Project, Source, Verdict
from calibration.models.guarantee import Guarantee, Status
from calibration.policy.current import PolicyDetail, describe_policy, policy_in_force
from calibration.policy.pipeline import Pipeline
from calibration.policy.wording import rule_in_words
from sprout_core.schemas import Schema


class Step(NamedTuple):
    advice: str
    button: str
    page: str  # Of the admin.


class StandingSummary(Schema):
    """A project's standing in words."""

    status: Status
    sentence: str = Field(description="The promise, its labels and its end, or why there is none.")
    rule: str = Field(description="What becomes of a draft, with any pause or `strict` counted in.")
    next_step: str


class PolicyInForce(PolicyDetail):
    standing: StandingSummary

    def lines(self) -> Iterator[str]:
        fit, standing = self.fit, self.standing
        yield f"Policy {self.version} (objective {self.objective}, by {self.provenance.actor})"
        yield f"  {standing.sentence}"
        yield f"  {standing.rule}"
        trained = f"trained on {fit.labels:,} labels" if fit.labels else "the default"
        yield f"  Fit {fit.number}: {fit.method}, {trained}{', pinned' if fit.pinned else ''}."
        yield f"  Next: {standing.next_step}"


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

    @cached_property
    def summary(self) -> StandingSummary:
        settings, status = self.project.loop, self.guarantee.status
        return StandingSummary(
            status=status,
            sentence=self.guarantee.sentence() + _until(self.guarantee),
            rule=rule_in_words(self.policy, status, paused=settings.paused, strict=settings.strict),
            next_step=self.step.advice,
        )

    def describe(self) -> PolicyInForce:
        detail = describe_policy(self.project, self.policy, self.policy.fit.fingerprint)
        return PolicyInForce(**dict(detail) | {"guarantee": self.guarantee}, standing=self.summary)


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


def _until(guarantee: Guarantee) -> str:
    if guarantee.status != "certified" or guarantee.lapses_at is None:
        return ""
    return f" It lapses on {guarantee.lapses_at:%Y-%m-%d}, unless newer labels renew it."


def _next_step(standing: Standing, *, has_decisions: bool, new_verdicts: bool) -> Step:
    guarantee = standing.guarantee
    if standing.project.loop.paused:
        return Step("Resume it when you are ready.", "Open the policies", "policies")
    if standing.lacks_documents:
        return Step("It has nothing to answer from yet.", "Upload documents", "documents")
    if not has_decisions and guarantee.status != "stale":
        return Step("It has decided nothing yet.", "Try it", "try")
    pinned = standing.project.pinned_fit_id is not None
    if guarantee.status == "stale" and pinned:
        return Step("Unpin the Fit, which no re-fit can replace.", "Open the policies", "policies")
    if guarantee.status == "stale":
        advice = "Re-fit it for the pipeline as it is now. If it stays stale, review new decisions."
        return Step(advice, "Open the policies", "policies")
    if guarantee.status == "certified":
        return Step("Review a little each day, so that any drift shows.", "Review", "review")
    if standing.policy.objective == "manual":
        advice = "Only a threshold that a re-fit chooses can be certified."
        return Step(advice, "Choose an objective", "curve")
    if guarantee.status == "revoked":
        advice = "Review new decisions: only those can earn the guarantee back."
        return Step(advice, "Review", "review")
    if standing.policy.cause in ("documents", "withdrawal"):
        return Step("Re-fit it on the verdicts as they are now.", "Open the policies", "policies")
    if new_verdicts:
        advice = "New verdicts count from the next re-fit: tonight's, or one that you start now."
        return Step(advice, "Open the policies", "policies")
    if guarantee.lapses_at:
        return Step("Review recent decisions, to renew the certificate.", "Review", "review")
    if guarantee.labels_needed:
        roughly = "about" if guarantee.answered else "at least"
        since = " that were decided since the pin, or unpin the Fit" if pinned else ""
        advice = f"Review {roughly} {guarantee.labels_needed:,} more items{since}."
        return Step(advice, "Review", "review")
    if pinned:
        return Step("Unpin the Fit, so that a re-fit can learn.", "Open the policies", "policies")
    advice = "More reviews are unlikely to help. Improve the answers, or allow more error."
    return Step(advice, "See the trade-off", "curve")
