"""Where a project stands now: its live guarantee, and what to do next."""

from dataclasses import dataclass
from typing import NamedTuple

from assistant.kinds.settings import pipeline_of
from calibration.models import Policy, Project
from calibration.models.guarantee import Guarantee
from calibration.policy.current import policy_in_force


class Step(NamedTuple):
    advice: str
    button: str
    page: str


@dataclass(frozen=True)
class Standing:
    project: Project
    policy: Policy
    guarantee: Guarantee

    @property
    def caveat(self) -> str:
        """What overrides the Policy, if anything does."""
        settings = self.project.loop
        if settings.paused:
            return "Paused: it abstains on everything."
        if settings.strict and self.guarantee.status != "certified":
            return "Strict, and not certified: it withholds every answer."
        return "Strict: it withholds flagged answers." if settings.strict else ""


def standing_of(project: Project, policy: Policy | None = None) -> Standing:
    policy = policy or policy_in_force(project)
    return Standing(project, policy, policy.guarantee_for(pipeline_of(project).fingerprint))


def next_step(
    standing: Standing, *, lacks_documents: bool, has_decisions: bool, new_verdicts: bool
) -> Step:
    guarantee = standing.guarantee
    if standing.project.loop.paused:
        return Step("Resume it when you are ready.", "Open the policies", "policies")
    if lacks_documents:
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
