"""Giving each request an id, a line in the log and a place in the metrics; and probes."""

import logging
import re
import secrets
import time
from collections.abc import Callable
from http import HTTPMethod

from django.http import HttpRequest, HttpResponse
from django.urls import resolve
from prometheus_client import Histogram

from sprout_site.ops.logs import request_id

logger = logging.getLogger("sprout.requests")

REQUESTS = Histogram(
    "sprout_request_seconds", "Time to answer HTTP requests.", ["method", "route", "status"]
)
_WELL_FORMED_ID = re.compile(r"[\w.:=-]{1,128}", re.ASCII)
_METHODS = frozenset(HTTPMethod)
_POLLED = ("livez", "readyz", "metrics")

View = Callable[[HttpRequest], HttpResponse]


def observe(respond: View) -> View:
    def observed(request: HttpRequest) -> HttpResponse:
        given = request.META.get("HTTP_X_REQUEST_ID", "")
        id = request.__dict__["id"] = (
            given if _WELL_FORMED_ID.fullmatch(given) else secrets.token_hex(16)
        )
        outer, start = request_id.set(id), time.perf_counter()
        try:
            response = respond(request)
            response["X-Request-ID"] = id
            _note(request, response.status_code, time.perf_counter() - start)
            return response
        finally:
            request_id.reset(outer)

    return observed


def answer_probes(respond: View) -> View:
    """Monitors call each server by its own address, which is no allowed host and has no TLS."""

    def answered(request: HttpRequest) -> HttpResponse:
        if request.path_info[1:] not in _POLLED:
            return respond(request)
        request.resolver_match = resolve(request.path_info)
        view: View = request.resolver_match.func
        return view(request)

    return answered


def _note(request: HttpRequest, status: int, seconds: float) -> None:
    # Labels come from fixed sets, or a caller could fill the memory with new ones.
    route = request.resolver_match.route if request.resolver_match else "other"
    method = request.method if request.method in _METHODS else "other"
    REQUESTS.labels(method, route, status).observe(seconds)
    if route not in _POLLED or status != 200:
        # No query string: a search holds personal text, which erasure could not reach here.
        fields = {"method": method, "path": request.path[:200], "status": status}
        logger.info("request", extra=fields | {"seconds": round(seconds, 4)})
