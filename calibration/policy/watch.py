"""Revoking a guarantee that the audit shows to be broken."""

from django.db import transaction
from django.utils import timezone

from calibration.alerts.lifecycle import alert_revocation
from calibration.models import Action, Judgement, Policy, Project
from calibration.models.guarantee import Guarantee, percent
from calibration.models.records import append
from calibration.policy.current import policy_in_force
from calibration.policy.labels import CERTIFYING_WINDOW, audit_reviews
from calibration.stats.revocation import first_alarm


@transaction.atomic
def watch_guarantee(project: Project) -> None:
    """Revoke the guarantee if audited answers given under it are wrong too often."""
    project.lock()
    policy = policy_in_force(project)
    promise = Guarantee.model_validate(policy.certificate)
    if promise.status == "revoked":
        return
    watched = audit_reviews(project).filter(
        decision__action=Action.ANSWER,
        decision__guarantee_status="certified",
        decision__fingerprint=policy.fit.fingerprint,
        # Answers given under a looser promise cannot break this one.
        decision__policy__certificate__max_error__lte=promise.max_error,
    )
    if project.revoked_at:
        watched = watched.filter(decision__created_at__gt=project.revoked_at)
    newest_first = list(watched.values_list("value", flat=True)[:CERTIFYING_WINDOW])
    wrong = [value != Judgement.CORRECT for value in reversed(newest_first)]
    if first_alarm(wrong, max_error=promise.max_error) is None:
        return

    revoked = Guarantee(
        status="revoked",
        max_error=promise.max_error,
        confidence_level=promise.confidence_level,
        reason=f"Audits showed more than {percent(promise.max_error)} of unflagged answers wrong.",
    )
    kept = ("fit", "objective", "abstain_threshold", "flag_threshold", "compares", "band_cutoff")
    successor = Policy(
        **{name: getattr(policy, name) for name in kept},
        class_sets=policy.class_sets,
        project=project,
        version=policy.version + 1,
        certificate=revoked.model_dump(),
        actor="sprout",
        cause="revocation",
    )
    append([successor])
    project.revoked_at = timezone.now()
    project.save(update_fields=["revoked_at"])
    alert_revocation(project, revoked)
