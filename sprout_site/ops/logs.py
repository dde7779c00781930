"""Log lines as JSON or text, each with the id of the request that caused it."""

import logging
import sys
from contextvars import ContextVar
from typing import Any

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


def add_request_id(record: logging.LogRecord) -> bool:
    # Django logs a failed request once the middleware has returned, and hands the request over.
    request = record.__dict__.pop("request", None)
    record.request_id = request_id.get() or getattr(request, "id", None)
    return True


def logging_settings(format: str | None) -> dict[str, Any]:
    """With no `format`, people at a terminal get text. JSON adds a line for each request."""
    as_json = format == "json" if format else not sys.stderr.isatty()
    formatter: dict[str, Any] = {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}
    if as_json:
        formatter = {
            "()": "pythonjsonlogger.json.JsonFormatter",
            "fmt": "%(levelname)s %(name)s %(message)s",
            "rename_fields": {"levelname": "level", "name": "logger"},
            "timestamp": "time",
        }
    handler = {"class": "logging.StreamHandler", "formatter": "ours", "filters": [add_request_id]}
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"ours": formatter},
        "handlers": {"stderr": handler},
        "root": {"handlers": ["stderr"], "level": "WARNING"},
        "loggers": {
            "django": {"handlers": [], "level": "ERROR"},
            "gunicorn.access": {"handlers": [], "level": "ERROR"},
            "gunicorn.error": {"handlers": [], "level": "WARNING", "propagate": True},
            "sprout.requests": {"level": "INFO" if as_json else "WARNING"},
        },
    }
