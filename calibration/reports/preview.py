"""What a change would do to recent traffic and to the guarantee, worked out before it is made."""

from collections.abc import Iterator
from dataclasses import dataclass

from calibration.models import Action, Policy, Project
from calibration.models.guarantee import Guarantee, percent
from calibration.policy.alerts import recent_drafts
from calibration.policy.current import policies_of
from calibration.policy.pipeline import Pipeline
from calibration.policy.refit import propose
from calibration.policy.rules import Draft, actions_under
from calibration.policy.runs import terms_of
from calibration.reports.current import current
from calibration.reports.outcomes import rate
from calibration.reports.schema import Current, Rate
from sprout_core.text.wording import share

RECENT = 2_000


@dataclass(frozen=True)
class Side:
    """A project under one Policy: the one in force, or the one that a change would bring."""

    project: Project
    policy: Policy
    guarantee: Guarantee
    actions: dict[str, Rate]  # Of the recent drafts.
    labelled: Current


@dataclass(frozen=True)
class Preview:
    now: Side
    after: Side
    drafts: int
    live: bool  # If not, there was no live draft, and imported or evaluated ones stand in.

    def warnings(self) -> Iterator[str]:
        now, after = self.now, self.after
        if now.guarantee.status == "certified" and after.guarantee.status != "certified":
            yield "The project loses its guarantee."
        if now.policy.fit.labels and not after.policy.fit.labels:
            yield "This is the untrained default Fit, which has learned nothing from your verdicts."
        error, allowed = after.labelled.error.value, after.guarantee.max_error
        if error is not None and error > allowed:
            yield (
                f"On the labels so far, {share(error)} of unflagged answers would be wrong, "
                f"where {percent(allowed)} is allowed."
            )
        if after.actions[Action.ABSTAIN].value == 1 and now.actions[Action.ABSTAIN].value != 1:
            yield "Every one of the recent drafts would be withheld."
        elif after.actions[Action.ANSWER].value == 0 and now.actions[Action.ANSWER].value:
            yield "None of the recent drafts would go out without a warning."


def preview(project: Project, pipeline: Pipeline, changed: Project, then: Pipeline) -> Preview:
    """Compare `project` with `changed`, an unsaved copy with other settings or another pin.

    It only reads, and fits as a re-fit does, so call it outside any transaction.
    """
    in_force = policies_of(project)[0]
    # A preview is on no record, so it must not offer a first look at labels on other terms.
    proposed, _ = propose(changed, then, first_terms=terms_of(project.loop, pipeline))
    # Another pipeline's evidence says nothing of what this one would find.
    drafts, live = recent_drafts(project, then.fingerprint, RECENT)
    if pipeline.fingerprint != then.fingerprint:
        drafts = []
    return Preview(
        now=_side(project, pipeline, in_force, drafts),
        after=_side(changed, then, proposed, drafts),
        drafts=len(drafts),
        live=live,
    )


def _side(project: Project, pipeline: Pipeline, policy: Policy, drafts: list[Draft]) -> Side:
    guarantee = policy.guarantee_for(pipeline.fingerprint)
    counts = actions_under(policy, project.loop, guarantee.status, drafts)
    actions = {str(action): rate(counts[action], len(drafts)) for action in Action}
    return Side(project, policy, guarantee, actions, current(project, pipeline, policy, 1))
