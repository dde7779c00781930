"""The base of every project route: its key, cursor paging and idempotent writes."""

import hashlib
import json
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from django.core.exceptions import ValidationError
from django.db import DataError, transaction
from django.db.models import Model, QuerySet
from django.utils.crypto import salted_hmac
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import BaseModel, create_model
from rest_framework.exceptions import APIException
from rest_framework.pagination import CursorPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from calibration.models import ApiKey, Project, Receipt, Role
from sprout_core import admission
from sprout_core.api.parsers import receive_body, receive_chunks
from sprout_core.api.problems import Problem
from sprout_core.errors import InputError

Prepared = TypeVar("Prepared")
Handler = TypeVar("Handler", bound=Callable[..., Any])
Row = TypeVar("Row", bound=Model)

PAGING = [
    OpenApiParameter("cursor", description="From the `next` of the page before."),
    OpenApiParameter("limit", int, description="Results a page: 100 by default, 1,000 at most."),
]
IDEMPOTENCY = [
    OpenApiParameter(
        "Idempotency-Key",
        location=OpenApiParameter.HEADER,
        description="Repeating a request with the same key returns the first result.",
    )
]


class KeyReused(APIException):
    status_code = 422
    default_detail = "This Idempotency-Key was already used for a different request."


class LengthRequired(APIException):
    status_code = 411
    default_detail = (
        "Send the body with a Content-Length, not in chunks, so that its size can be held to "
        "SPROUT_MAX_REQUEST_BYTES or SPROUT_MAX_DOCUMENT_BYTES."
    )


class Paging(CursorPagination):
    page_size = 100
    page_size_query_param = "limit"
    max_page_size = 1000


class ProjectView(APIView):
    roles: Sequence[Role] = ()  # Besides the auditor.
    takes_chunks = False  # Whether a body may come with no Content-Length.
    takes_own_turn = True  # Once the key has shown whose it is.

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        chunked = "Transfer-Encoding" in request.headers and not request.META.get("CONTENT_LENGTH")
        if chunked and not (self.takes_chunks and request.META.get("wsgi.input_terminated")):
            raise LengthRequired  # Django would read the body as empty.
        admission.join(self.project.name)
        (receive_chunks if chunked else receive_body)(request._request)
        admission.take_turn()

    @property
    def key(self) -> ApiKey:
        assert isinstance(self.request.auth, ApiKey)
        return self.request.auth

    @property
    def project(self) -> Project:
        return self.key.project

    def page(
        self, rows: QuerySet[Row], show: Callable[[Row], BaseModel], *ordering: str
    ) -> Response:
        paging = Paging()
        paging.ordering = ordering or "-id"
        try:
            found = paging.paginate_queryset(rows, self.request) or []
        except (ValueError, OverflowError, ValidationError, DataError):
            raise InputError("The cursor is not one that this route gave out.") from None
        results = [show(row).model_dump(mode="json") for row in found]
        return Response({"results": results, "next": paging.get_next_link()})

    def once(
        self,
        prepare: Callable[[], Prepared],
        store: Callable[[Prepared], Sequence[Row]],
        rows: Callable[[Project], QuerySet[Row]],
        *,
        content: Any,
    ) -> Sequence[Row]:
        """Run `prepare` (slow, no lock) then `store`, unless the Idempotency-Key was seen before.

        A repeat gets the first request's results, looked up in `rows`. `content` is what must be
        the same for it to be a repeat.
        """
        header = self.request.headers.get("Idempotency-Key")
        if not header:
            return store(prepare())
        token = hashlib.sha256(header.encode()).hexdigest()
        described = json.dumps([self.request.path, content], sort_keys=True)
        # Keyed by what the caller alone keeps, so it hides the body and is alike on every machine.
        secret = self.request.headers["Authorization"].split()[-1]
        request = salted_hmac(token, described, secret, algorithm="sha256").hexdigest()

        receipt = Receipt.objects.filter(api_key=self.key, token=token).first()
        if receipt is None:
            prepared = prepare()
            with transaction.atomic():  # A twin request waits here, on the unique index.
                receipt, first = Receipt.objects.get_or_create(
                    api_key=self.key, token=token, defaults={"request": request}
                )
                if first:
                    stored = store(prepared)
                    receipt.result_ids = [str(row.pk) for row in stored]
                    receipt.save()
                    return stored
        if receipt.request != request:
            raise KeyReused
        by_id = {str(row.pk): row for row in rows(self.project).filter(pk__in=receipt.result_ids)}
        return [by_id[result_id] for result_id in receipt.result_ids]


def reply(record: BaseModel, status: int = 200) -> Response:
    return Response(record.model_dump(mode="json"), status=status)


def page_of(record: type[BaseModel]) -> type[BaseModel]:
    """The schema of a page of `record`s."""
    results: Any = list[record]  # type: ignore[valid-type]
    return create_model(f"{record.__name__}Page", results=(results, ...), next=(str | None, ...))


def documented(
    operation: str, responses: dict[int | tuple[int, str], Any], **details: Any
) -> Callable[[Handler], Handler]:
    """Describe a route for OpenAPI, with the problem details that any route may return."""
    return extend_schema(
        operation_id=operation,
        responses={**responses, ("default", "application/problem+json"): Problem},
        **details,
    )
