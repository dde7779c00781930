"""A Report's charts: the card's own figures, with links to the decisions behind each bin."""

import math
from datetime import timedelta
from decimal import Decimal
from itertools import pairwise

from calibration.cards.records import Card, CardTable, Curve
from calibration.cards.render import figure_tables, project_tables
from calibration.reports.schema import ReportDetail
from sprout_site.admin.display.charts import Axis, Chart, Point, Series
from sprout_site.admin.visits import page_url

NO_LABELS = "No fair labels yet. Review some items, then re-fit."


def labelled_url(report: ReportDetail, **filters: object) -> str:
    return page_url(report.project, "history", report=report.id, **filters)


def reliability(report: ReportDetail, card: Card) -> Chart:
    made, rescored = card.reliability
    # Only confidences as they were given are stored, so only their bins can be listed.
    urls = [labelled_url(report, **_within(*point.edges)) for point in made.points]
    linked = [
        Point(x=point.confidence, y=point.accuracy, low=point.low, high=point.high, url=url)
        for point, url in zip(made.points, urls, strict=True)
    ]
    plain = [Point(x=point.confidence, y=point.accuracy) for point in rescored.points]
    perfect = [Point(x=0, y=0), Point(x=1, y=1)]
    return Chart(
        name="reliability",
        caption=card.captions.reliability_diagram,
        x=Axis(title="Confidence", whole=True),
        y=Axis(title="Drafts that were right", whole=True),
        series=[
            Series(name=made.name, points=linked),
            Series(name=rescored.name, points=plain, tone="second"),
            Series(name="Perfect", points=perfect, mark="dashes", tone="plain"),
        ],
        table=figure_tables.reliability_table(card),
        urls=urls,
        empty=NO_LABELS,
    )


def coverage(report: ReportDetail, card: Card) -> Chart:
    curve, policy = card.curve, f"Policy {report.policy.version}"
    series = [
        Series(name="Right", points=[Point(x=r.coverage, y=r.accuracy) for r in curve.rows]),
        Series(
            name="Lower bound",
            points=[Point(x=r.coverage, y=r.accuracy_floor) for r in curve.rows],
            mark="dashes",
        ),
        level("Target", 1 - report.policy.guarantee.max_error),
    ]
    if curve.chosen:
        chosen = [Point(x=curve.chosen[0], y=curve.chosen[1])]
        series.insert(0, Series(name=policy, points=chosen, mark="dots", tone="second"))
    return Chart(
        name="coverage",
        caption=f"Each threshold under {policy}: answering more costs accuracy. A threshold "
        "picked off this curve is not certified.",
        x=Axis(title="Answered without a warning", whole=True),
        y=Axis(title="Right among those", low=1 - _error_reach(curve), high=1),
        series=series,
        table=figure_tables.curve_table(card),
        empty=NO_LABELS,
    )


def _error_reach(curve: Curve) -> float:
    """How much error an axis shows. The bound on the first few answers would squash the rest."""
    rows = [row for row in curve.rows if row.coverage * 10 >= curve.rows[-1].coverage]
    errors = [1 - row.accuracy for row in rows if row.accuracy is not None]
    return min(1, math.ceil(13 * max([*errors, 1.5 * (1 - (curve.target_accuracy or 1))])) / 10)


def level(name: str, value: float) -> Series:
    points = [Point(x=0, y=value), Point(x=1, y=value)]
    return Series(name=name, points=points, mark="dashes", tone="plain")


def histogram(report: ReportDetail, card: Card) -> Chart:
    bins, traffic = list(pairwise(card.histograms[0].edges)), report.traffic
    if report.headline.labels:
        urls = [labelled_url(report, **_within(*found)) for found in bins]
    else:
        window = {"made_from": traffic.since.isoformat(), "made_before": traffic.until.isoformat()}
        live = {"origin": "live", "drafted": "true", **window}
        urls = [page_url(report.project, "history", **live, **_within(*found)) for found in bins]
    filled = figure_tables.filled_bins(card)
    return Chart(
        name="histogram",
        caption=card.captions.probability_histograms,
        x=Axis(title="Confidence (%)", scale="names"),
        y=Axis(title="Drafts", scale="count"),
        series=[
            Series(
                name=series.name,
                mark="bar",
                tone="bad" if place else "main",
                points=[
                    Point(x=f"{low * 100:.0f}–{high * 100:.0f}", y=count, url=url)
                    for (low, high), count, url in zip(bins, series.counts, urls, strict=True)
                ],
            )
            for place, series in enumerate(card.histograms)
        ],
        table=figure_tables.histogram_table(card),
        urls=[url for edges, url in zip(bins, urls, strict=True) if edges in filled],
        empty="No drafts yet. Ask some questions, then re-fit.",
    )


def trend(report: ReportDetail) -> Chart:
    periods = report.trend if len(report.trend) > 1 else []
    names = [f"{place}: {period.until:%d %b}" for place, period in enumerate(periods, 1)]
    table = project_tables.trend(report)
    error, answered, allowed = [], [], []
    for name, period in zip(names, periods, strict=True):
        wrong = period.error
        error.append(Point(x=name, y=wrong.value, low=wrong.low, high=wrong.high))
        answered.append(Point(x=name, y=period.coverage.value))
        allowed.append(Point(x=name, y=report.policy.guarantee.max_error))
    return Chart(
        name="trend",
        caption="The labels in runs of equal size, oldest first. Bars are intervals.",
        x=Axis(title="Run, and its last day", scale="names"),
        y=Axis(title="Share", whole=True),
        series=[
            Series(name="Wrong answers", points=error, tone="bad"),
            Series(name="Coverage", points=answered),
            Series(name="Error allowed", points=allowed, mark="dashes", tone="plain"),
        ],
        table=table if periods else table.model_copy(update={"rows": []}),
        empty="A trend needs 200 fair labels. Keep reviewing.",
    )


def volume(report: ReportDetail) -> Chart:
    days = report.traffic.days
    urls = [
        page_url(
            report.project,
            "history",
            origin="live",
            made_from=max(f"{day.day}T00:00:00+00:00", report.traffic.since.isoformat()),
            made_before=min(
                f"{day.day + timedelta(1)}T00:00:00+00:00", report.traffic.until.isoformat()
            ),
        )
        for day in days
    ]
    actions = [("Answered", "answer", "main"), ("Flagged", "flag", "caution")]
    actions.append(("Abstained", "abstain", "plain"))
    return Chart(
        name="volume",
        caption="All live decisions, reviewed or not.",
        x=Axis(title="Day (UTC)", scale="names"),
        y=Axis(title="Decisions", scale="count"),
        series=[
            Series(
                name=name,
                mark="bar",
                tone=tone,
                points=[
                    Point(x=f"{day.day:%d %b}", y=getattr(day, action), url=url)
                    for day, url in zip(days, urls, strict=True)
                ],
            )
            for name, action, tone in actions
        ],
        table=CardTable(
            title="Decisions a day",
            columns=["Day", *(name for name, _, _ in actions)],
            rows=[
                [str(day.day), *(f"{getattr(day, action):,}" for _, action, _ in actions)]
                for day in days
                if day.decisions
            ],
        ),
        urls=[url for day, url in zip(days, urls, strict=True) if day.decisions],
        empty="No live decisions in this window. Ask some questions, then re-fit.",
    )


def _within(low: float, high: float) -> dict[str, Decimal | None]:
    """In per cent, to the last digit. Only the last bin includes its upper edge."""
    at_least, below = (Decimal(repr(edge)).scaleb(2) + 0 for edge in (low, high))
    return {"at_least": at_least, "below": below if high < 1 else None}
