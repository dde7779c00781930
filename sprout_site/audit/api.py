"""Routes that span the apps."""

from rest_framework.request import Request
from rest_framework.response import Response

from calibration.api.base import ProjectView, documented, reply
from sprout_core.validation import parse
from sprout_site.audit.erasure import Erased, ErasureRequest, erase_subject


class Erase(ProjectView):
    @documented("erase", {200: Erased}, request=ErasureRequest)
    def post(self, request: Request, name: str) -> Response:
        """Erase one person's text. Their decisions keep their numbers."""
        body = parse(ErasureRequest, request.data)
        return reply(erase_subject(self.project, body, actor=self.key.actor))
