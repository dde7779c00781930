"""Searching a project's decisions."""

from datetime import UTC, datetime
from typing import Any

from django.db import connection
from django.db.models import BooleanField, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.http import QueryDict
from django_filters import (
    CharFilter,
    ChoiceFilter,
    FilterSet,
    IsoDateTimeFilter,
    NumberFilter,
)

from assistant.models import Query
from calibration.models import Action, Band, Judgement, Origin
from sprout_core.decoding import clean
from sprout_core.errors import InputError


class MomentFilter(IsoDateTimeFilter):  # type: ignore[misc]
    """Compares in UTC, as PostgreSQL takes no offset past 16 hours."""

    def filter(self, queries: QuerySet[Query], moment: datetime | None) -> Any:
        try:
            return super().filter(queries, moment and moment.astimezone(UTC))
        except OverflowError:
            raise InputError(f"{moment} is outside the years 1 to 9999 in UTC.") from None


class DecisionFilter(FilterSet):  # type: ignore[misc]
    since = MomentFilter("decision__created_at", "gte", label="Made at or after (ISO 8601)")
    until = MomentFilter("decision__created_at", "lt", label="Made before (ISO 8601)")
    action = ChoiceFilter("decision__action", choices=Action.choices, label="Action")
    band = ChoiceFilter("decision__band", choices=Band.choices, label="Band")
    origin = ChoiceFilter("decision__origin", choices=Origin.choices, label="Origin")
    min_confidence = NumberFilter("decision__confidence", "gte", label="Confidence at least")
    max_confidence = NumberFilter("decision__confidence", "lte", label="Confidence at most")
    verdict = ChoiceFilter(
        choices=[*Judgement.choices, ("none", "None")], method="by_verdict", label="Verdict"
    )
    tag = CharFilter(method="by_tag", label="A tag, as NAME:VALUE")
    # SQLite fails on a very long pattern.
    text = CharFilter(
        method="by_text", max_length=10_000, label="Text in the question or the draft"
    )
    subject = CharFilter(label="Whose data it is")
    external_id = CharFilter(label="The caller's own id")

    def by_verdict(self, queries: QuerySet[Query], name: str, value: str) -> QuerySet[Query]:
        if value == "none":
            return queries.filter(decision__review__verdict__isnull=True)
        return queries.filter(decision__review__value=value)

    def by_text(self, queries: QuerySet[Query], name: str, value: str) -> QuerySet[Query]:
        return queries.filter(Q(question__icontains=value) | Q(draft__icontains=value))

    def by_tag(self, queries: QuerySet[Query], name: str, value: str) -> QuerySet[Query]:
        tag, colon, wanted = value.partition(":")
        if not colon:
            raise InputError("tag: write it as NAME:VALUE.")
        # A lookup such as tags__NAME would read a tag called `contains` or `0` as an operator.
        if connection.vendor == "postgresql":
            return queries.filter(decision__tags__contains={tag: wanted})
        sql = (
            "EXISTS (SELECT 1 FROM json_each(calibration_decision.tags) "
            "WHERE json_each.key = %s AND json_each.value = %s)"
        )
        joined = queries.filter(decision__tags__isnull=False)
        return joined.filter(RawSQL(sql, (tag, wanted), output_field=BooleanField()))


def filter_decisions(
    queries: QuerySet[Query],
    params: QueryDict,
    *,
    ignore: Any = (),
    using: type[DecisionFilter] = DecisionFilter,
) -> QuerySet[Query]:
    """Apply the filters in `params`. An unknown one is refused: it would look like a match."""
    for name in params.keys() - {*using.base_filters, *ignore}:
        raise InputError(f"{name!r} is no filter. There are: {', '.join(using.base_filters)}.")
    for name, values in params.lists():
        if len(values) > 1:
            raise InputError(f"{name}: give each filter once.")
    search = using({name: clean(params[name]) for name in params}, queries)  # type: ignore[arg-type]
    if not search.is_valid():
        raise InputError(" ".join(f"{name}: {causes[0]}" for name, causes in search.errors.items()))
    found: QuerySet[Query] = search.qs
    return found
