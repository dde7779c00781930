"""Request bodies, refused by size before they are read."""

import gc
import shutil
from collections.abc import Mapping
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from django.core.handlers.wsgi import LimitedStream
from django.http import HttpRequest
from rest_framework import parsers

from sprout_core.errors import InputError
from sprout_core.jsontext import parse_json
from sprout_core.limits import check_limit, limits

_LARGE_BYTES = 5_000_000
_IN_MEMORY_BYTES = 500_000


def receive_body(request: HttpRequest) -> None:
    """Read the body ahead, onto the disk if it is large, so that it can wait its turn cheaply.

    One that may be over its limit is left for the parser to refuse unread.
    """
    is_form = request.content_type == "multipart/form-data"
    most = limits().max_document_bytes if is_form else limits().max_request_bytes
    length = request.META.get("CONTENT_LENGTH") or 0
    if 0 < int(length) <= most and not hasattr(request, "_body"):
        _spool(request)


def receive_chunks(request: HttpRequest) -> None:
    """The same for a body of unknown length, which it then has. It stops just past the limit."""
    most = limits().max_request_bytes
    request.__dict__["_stream"] = LimitedStream(request.META["wsgi.input"], most + 1)
    request.META["CONTENT_LENGTH"] = str(_spool(request))


def _spool(request: HttpRequest) -> int:
    body = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115 - it goes with the request.
    shutil.copyfileobj(request, body)
    size = body.tell()
    body.seek(0)
    request.__dict__.update(_stream=body, _read_started=False, received=body)
    return size


def declared_length(parser_context: Mapping[str, Any] | None) -> int:
    return int(parser_context["request"].META["CONTENT_LENGTH"]) if parser_context else 0


class JSONParser(parsers.BaseParser):
    """For a subclass of its own JSON parser, DRF would read the body before we could refuse it."""

    media_type = "application/json"

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        size = declared_length(parser_context)
        check_limit("max_request_bytes", size, "The body's size")
        if size > _LARGE_BYTES:
            gc.collect()  # Earlier bodies sit in reference cycles, which size alone never frees.
        try:
            return parse_json(stream.read().decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise InputError("The body is not UTF-8.") from None
