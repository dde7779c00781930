from django.http import HttpResponse

from sprout_core.validation import parse
from sprout_site.admin.visits import ProjectVisit
from sprout_site.audit.erasure import ErasureRequest, erase_subject


def erase(visit: ProjectVisit) -> HttpResponse:
    request = parse(ErasureRequest, {"subject": visit.posted.get("subject", "")})
    visit.say(erase_subject(visit.project, request, actor=visit.actor).sentence())
    return visit.redirect("settings")
