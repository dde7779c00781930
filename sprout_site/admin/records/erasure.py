"""Finding a person's data, and then erasing it."""

from django.http import HttpResponse

from calibration.review.erasure import refuse_under_hold
from sprout_core.errors import InputError
from sprout_core.validation import parse
from sprout_site.admin.visits import ProjectVisit
from sprout_site.audit.erasure import ErasureRequest, erase_subject, subjects_like


def erase(visit: ProjectVisit) -> HttpResponse:
    request = parse(ErasureRequest, {"subject": visit.posted.get("subject", "")})
    if not visit.confirmed:
        refuse_under_hold(visit.project)
        found = subjects_like(visit.project, request.subject)
        return visit.render("erase", "Erase a person's data", typed=request.subject, found=found)
    erased = erase_subject(visit.project, request, actor=visit.actor)
    if not (erased.decisions or erased.traces):
        raise InputError(erased.sentence())
    visit.say(erased.sentence())
    return visit.redirect("settings")
