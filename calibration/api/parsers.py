"""Request bodies, refused by size before they are read."""

from collections.abc import Mapping
from typing import IO, Any

from rest_framework import parsers

from calibration.errors import InputError
from calibration.jsontext import parse_json
from calibration.limits import check_limit


def declared_length(parser_context: Mapping[str, Any] | None) -> int:
    return int(parser_context["request"].META["CONTENT_LENGTH"]) if parser_context else 0


class JSONParser(parsers.JSONParser):
    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        check_limit("max_request_bytes", declared_length(parser_context), "The body's size")
        try:
            return parse_json(stream.read().decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise InputError("The body is not UTF-8.") from None
