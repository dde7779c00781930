"""A re-fit that someone asked for: noted in the database, and carried out by a worker."""

import logging
from datetime import timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from assistant.evaluating import relearn
from assistant.versions import outdated_documents, reindex
from calibration.errors import InputError, UnavailableError
from calibration.models import Kind, Project, RefitRequest
from calibration.sending import send_on_commit
from sprout_site.reporting import make_report

logger = logging.getLogger(__name__)

CLAIM = timedelta(minutes=15)
MAX_ATTEMPTS = 3


@transaction.atomic
def request_refit(project: Project, *, actor: str) -> None:
    """Requests that wait together get one re-fit. One made during a re-fit gets another."""
    project.lock()
    fresh = {"actor": actor, "requested_at": timezone.now(), "attempts": 0, "error": ""}
    RefitRequest.objects.update_or_create(project=project, defaults=fresh)
    send_on_commit("sprout_site.tasks.run_refit", project.id)


def unclaimed_refits() -> QuerySet[RefitRequest]:
    """Requests that no worker has: not yet taken, or left by one that died."""
    return RefitRequest.objects.filter(error="", claimed_until__lte=timezone.now())


def run_refit(project_id: int) -> None:
    """Index what is outdated, re-fit and report, unless another worker is at it."""
    claim = unclaimed_refits().filter(pk=project_id)
    if not claim.update(claimed_until=timezone.now() + CLAIM, attempts=F("attempts") + 1):
        return
    stored = RefitRequest.objects.filter(pk=project_id)
    request = stored.get()
    this_one, project = stored.filter(requested_at=request.requested_at), request.project
    try:
        if request.attempts > MAX_ATTEMPTS:
            raise UnavailableError(f"It stopped {MAX_ATTEMPTS} times; memory may be short.")
        if project.kind == Kind.DOCUMENTS:
            for document in outdated_documents(project):
                reindex(document)
        relearn(project, actor=request.actor)
        make_report(project)
        this_one.delete()
    except (InputError, UnavailableError) as error:
        this_one.update(error=str(error))
    except Exception as error:  # The person who asked must hear of it.
        logger.exception("The re-fit of %s failed.", project)
        this_one.update(error=f"The worker's log has the cause: {type(error).__name__}.")
    stored.update(claimed_until=timezone.now())
