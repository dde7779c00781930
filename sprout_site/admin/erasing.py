from django.http import HttpResponse

from calibration.validation import parse
from sprout_site.admin.visits import ProjectVisit
from sprout_site.erasure import ErasureRequest, erase_subject


def erase(visit: ProjectVisit) -> HttpResponse:
    request = parse(ErasureRequest, {"subject": visit.posted.get("subject", "")})
    visit.say(erase_subject(visit.project, request, actor=visit.actor).sentence())
    return visit.redirect("settings")
