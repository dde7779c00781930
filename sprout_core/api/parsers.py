"""Request bodies, refused by size before they are read."""

import gc
from collections.abc import Mapping
from typing import IO, Any

from rest_framework import parsers

from sprout_core.errors import InputError
from sprout_core.jsontext import parse_json
from sprout_core.limits import check_limit

_LARGE_BYTES = 5_000_000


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
