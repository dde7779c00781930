"""Searching a project's decisions, a page at a time, and exporting what was found."""

from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet
from django.http import Http404, HttpResponse, QueryDict, StreamingHttpResponse
from django.utils.http import content_disposition_header
from django_filters import BooleanFilter, CharFilter, NumberFilter

from assistant.decisions.filters import DecisionFilter, filter_decisions
from assistant.decisions.responses import queries_of
from assistant.models import Query
from calibration.models import Project, Report, Review, Verdict
from calibration.policy.labels import audit_reviews
from sprout_core.decoding import clean
from sprout_core.errors import InputError
from sprout_site.admin.visits import ProjectVisit
from sprout_site.audit.export import FORMATS, export_lines, in_order

PAGE_SIZE = 50
FEW = 5_000
IN_THE_FORM = [
    *("action", "verdict", "band", "origin", "min_confidence", "max_confidence"),
    *("since", "until", "tag", "subject", "external_id"),
]


class HistoryFilter(DecisionFilter):
    """The API's filters, and those that links from other pages need."""

    below = NumberFilter("decision__confidence", "lt", label="Confidence below")
    language = CharFilter("decision__language", label="Language")
    min_words = NumberFilter("decision__words", "gte", label="Words at least")
    max_words = NumberFilter("decision__words", "lte", label="Words at most")
    drafted = BooleanFilter("decision__has_draft", label="Has a draft")
    disputed = BooleanFilter("decision__review__disputed", label="Disputed")
    # Not a filter of one column, so `search` applies it.
    report = NumberFilter(method=lambda queries, *_: queries, label="Labelled in Report")


def page(visit: ProjectVisit) -> HttpResponse:
    params = _given(visit.request.GET)
    form = HistoryFilter(params, Query.objects.none()).form
    rows, error = [], ""
    try:
        after = _cursor(params["before"]) if "before" in params else None
        found, few = search(visit.project, params)
        rows = list(in_order(found, after, newest_first=True, few=few)[: PAGE_SIZE + 1])
    except InputError as refusal:
        error = str(refusal)
    fields = [form[name] for name in IN_THE_FORM]
    applied = [form[name] for name in params if name in form.fields]
    return visit.render(
        "history",
        "History",
        status=400 if error else 200,
        error=error,
        rows=rows[:PAGE_SIZE],
        older=rows[PAGE_SIZE - 1].pk if len(rows) > PAGE_SIZE else None,
        fields=fields,
        applied=[(field, _without(params, field.name, "before")) for field in applied],
        carried=[field for field in applied if field.name not in (*IN_THE_FORM, "text")],
        filters=_without(params, "before"),
    )


def export(visit: ProjectVisit, format: str) -> StreamingHttpResponse:
    if format not in FORMATS:
        raise Http404
    found, _ = search(visit.project, _given(visit.request.GET))
    lines = export_lines(found, format)
    response = StreamingHttpResponse(lines, content_type=f"{FORMATS[format]}; charset=utf-8")
    name = f"{visit.project}-decisions.{format}"
    response["Content-Disposition"] = content_disposition_header(True, name) or ""
    return response


def search(project: Project, params: QueryDict) -> tuple[QuerySet[Query], bool]:
    """The matches, and whether they are known to lie among a few rows."""
    found = filter_decisions(queries_of(project), params, ignore=["before"], using=HistoryFilter)
    if "report" in params:
        return found.filter(pk__in=_labelled_in(project, params["report"])), True
    candidates = _candidates(project, params)
    if candidates is not None and candidates[: FEW + 1].count() <= FEW:
        return found.filter(pk__in=candidates.values("pk")), True
    return found, False


def _candidates(project: Project, params: QueryDict) -> QuerySet[Any] | None:
    """Rows that an index finds, and that include every match."""
    for name in ("external_id", "subject"):
        if name in params:
            return Query.objects.filter(**{name: clean(str(params[name])).strip()})
    if params.get("disputed") == "true":
        return Review.objects.filter(project=project, disputed=True)
    if params.get("verdict", "none") != "none":
        return Review.objects.filter(
            project=project, verdict__isnull=False, value=params["verdict"]
        )
    return None


def _labelled_in(project: Project, report_id: Any) -> QuerySet[Review, Any]:
    """The fair labels behind a Report's headline figures, without those that came later."""
    known = report_id.isascii() and report_id.isdigit()
    reports = Report.objects.filter(project=project, pk=report_id if known else 0)
    columns = ("created_at", "sections__headline__source", "sections__headline__labels")
    if (stored := reports.values_list(*columns).first()) is None:
        raise InputError(f"{project} has no Report {report_id}.")
    made, source, labels = stored
    in_time = Verdict.objects.filter(decision=OuterRef("pk"), created_at__lte=made)
    if source == "import":
        reviews = Review.objects.filter(project=project, fair=True).order_by("-decision_id")
        in_time = in_time.filter(fair=True)
    else:
        reviews = audit_reviews(project)
    return reviews.filter(Exists(in_time)).values("pk")[:labels]


def _cursor(text: Any) -> UUID:
    try:
        return UUID(text)
    except ValueError:
        raise InputError("before: expected the id of a decision.") from None


def _given(params: QueryDict) -> QueryDict:
    """A form sends its empty fields too."""
    return _subset(params, [name for name in params if any(params.getlist(name))])


def _without(params: QueryDict, *names: str) -> str:
    return _subset(params, [name for name in params if name not in names]).urlencode()


def _subset(params: QueryDict, names: list[str]) -> QueryDict:
    kept = QueryDict(mutable=True)
    for name in names:
        kept.setlist(name, params.getlist(name))
    return kept
