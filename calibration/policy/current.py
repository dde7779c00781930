"""Reading the Policy in force."""

from datetime import datetime
from functools import lru_cache
from typing import Any

from django.db.models import QuerySet
from pydantic import Field

from calibration.models import Policy, Project
from calibration.models.guarantee import Guarantee
from sprout_core.schemas import Schema


class PolicySummary(Schema):
    version: int
    abstain_threshold: float
    flag_threshold: float
    compares: str = Field(description="What `flag_threshold` is compared with.")
    guarantee: Guarantee


class FitDetail(Schema):
    number: int
    created_at: datetime
    method: str
    fingerprint: str
    labels: int
    pinned: bool
    parameters: dict[str, Any]
    data: dict[str, Any]
    candidates: list[dict[str, Any]]


class Provenance(Schema):
    actor: str
    cause: str
    judges: dict[str, int] = Field(description="How many certifying verdicts each judge gave.")
    verdict_ids: list[int] = Field(description="The verdicts that the threshold was tested on.")


class PolicyDetail(PolicySummary):
    created_at: datetime
    objective: str
    band_cutoff: float | None
    fit: FitDetail
    provenance: Provenance


def policies_of(project: Project) -> QuerySet[Policy]:
    """The project's policies, newest first."""
    return Policy.objects.filter(project=project).select_related("fit").order_by("-version")


def policy_in_force(project: Project) -> Policy:
    """The project's newest Policy. Threads share the object, so do not change it."""
    policies = Policy.objects.filter(project_id=project.pk).order_by("-version")
    return _load_policy(*policies.values_list("id", "created_at")[0])


@lru_cache(maxsize=256)
def _load_policy(id: int, created_at: datetime) -> Policy:
    """A Policy never changes. Its id alone may come again, after a rollback or a restore."""
    policies = Policy.objects.select_related("fit")
    policy: Policy = policies.defer("verdict_ids", "run", "fit__data", "fit__candidates").get(pk=id)
    return policy


def summarise_policy(policy: Policy, fingerprint: str, at: datetime | None = None) -> PolicySummary:
    return PolicySummary(
        version=policy.version,
        abstain_threshold=policy.abstain_threshold,
        flag_threshold=policy.flag_threshold,
        compares=policy.compares,
        guarantee=policy.guarantee_for(fingerprint, at),
    )


def describe_policy(
    project: Project, policy: Policy, fingerprint: str, at: datetime | None = None
) -> PolicyDetail:
    fit = policy.fit
    copied = {name: getattr(fit, name) for name in FitDetail.model_fields if name != "pinned"}
    return PolicyDetail(
        **dict(summarise_policy(policy, fingerprint, at)),
        created_at=policy.created_at,
        objective=policy.objective,
        band_cutoff=policy.band_cutoff,
        fit=FitDetail(**copied, pinned=project.pinned_fit_id == fit.id),
        provenance=Provenance.model_validate(policy, from_attributes=True),
    )
