"""Health checks, and the errors that never reach a route."""

from django.core.exceptions import DisallowedHost
from django.db import Error
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views import defaults

from calibration.api.problems import problem
from calibration.models import Project


def live(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "ok"})


def ready(request: HttpRequest) -> HttpResponse:
    """Ready means that the database answers: without it no answer may go out."""
    try:
        Project.objects.exists()
    except Error:
        return problem(503, "The database is unavailable or has not been migrated.")
    return JsonResponse({"status": "ok"})


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        return problem(400, "The Host header is not in SPROUT_ALLOWED_HOSTS.")
    return problem(400, "The request is malformed or too large.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return problem(404, "There is no such route. Routes have no trailing slash; see /api/docs.")
    return defaults.page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    if request.path.startswith("/api/"):
        return problem(500, "Sprout failed. The server's log has the cause.")
    return defaults.server_error(request)
