"""Errors as RFC 9457 problem details."""

import logging
from http import HTTPStatus
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.http import Http404, JsonResponse, UnreadablePostError
from rest_framework.exceptions import APIException

from sprout_core.errors import BusyError, InputError, LimitError, UnavailableError
from sprout_core.outages import outage
from sprout_core.schemas import Schema

logger = logging.getLogger(__name__)


class Problem(Schema):
    type: str = "about:blank"
    title: str
    status: int
    detail: str


def problem(status: int, detail: str) -> JsonResponse:
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
    return JsonResponse(body.model_dump(), status=status, content_type="application/problem+json")


def handle_exception(error: Exception, context: dict[str, Any]) -> JsonResponse | None:
    match error:
        case LimitError():
            return problem(413, str(error))
        case InputError() | SuspiciousOperation():
            return problem(400, str(error))
        case Http404():
            return problem(404, "This project has no such record.")
        case UnreadablePostError():
            return problem(408, "The body stalled or broke off (SPROUT_MAX_STALL_SECONDS).")
        case BusyError():
            busy = problem(503, f"{error} Try again.")
            busy["Retry-After"] = error.retry_seconds
            return busy
        case UnavailableError():
            return problem(503, str(error))
        case _ if cause := outage(error):
            logger.exception(cause)
            return problem(503, f"{cause} Try again.")
        case APIException():
            response = problem(error.status_code, _flatten(error.detail))
            for header, name in (("WWW-Authenticate", "auth_header"), ("Retry-After", "wait")):
                if value := getattr(error, name, None):
                    response[header] = value
            return response
    return None


def _flatten(detail: Any) -> str:
    if isinstance(detail, dict):
        return " ".join(f"{field}: {_flatten(cause)}" for field, cause in detail.items())
    return " ".join(map(_flatten, detail)) if isinstance(detail, list) else str(detail)
