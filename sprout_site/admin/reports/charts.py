"""A Report's charts, with links to the decisions behind each bin."""

import math
from datetime import timedelta
from itertools import pairwise
from typing import Any

from calibration.cards.records import Card
from calibration.reports.schema import Current, FullFigures, ReportDetail
from sprout_core.text.wording import between, number, share
from sprout_site.admin.display.charts import Axis, Chart, Point, Row, Series
from sprout_site.admin.visits import page_url

NO_LABELS = "No fair labels yet. Review some items, then re-fit."
MAX_CURVE_ROWS = 20


def labelled_url(report: ReportDetail, **filters: object) -> str:
    return page_url(report.project, "history", report=report.id, **filters)


def reliability(report: ReportDetail, card: Card) -> Chart:
    def points(figures: FullFigures, *, made: bool) -> list[Point]:
        # Only confidences as they were given are stored, so only their bins can be listed.
        return [
            Point(
                x=found.confidence,
                y=found.accuracy,
                low=found.interval.low if made else None,
                high=found.interval.high if made else None,
                url=labelled_url(report, **_within(found.low, found.high)) if made else None,
            )
            for found in figures.calibration.bins
            if found.interval and found.confidence is not None
        ]

    rescored = f"Under Policy {report.policy.version}"
    return Chart(
        name="reliability",
        title="Reliability diagram",
        caption=card.captions.reliability_diagram,
        x=Axis(title="Confidence", whole=True),
        y=Axis(title="Drafts that were right", whole=True),
        series=[
            Series(name="As decided", points=points(report.headline, made=True)),
            Series(name=rescored, points=points(report.current, made=False), tone="second"),
            Series(
                name="Perfect",
                points=[Point(x=0, y=0), Point(x=1, y=1)],
                mark="dashes",
                tone="plain",
            ),
        ],
        columns=["Confidence", "Labels", "Right", "Interval", f"Right {rescored.lower()}"],
        rows=[
            Row(
                cells=[
                    between(made.low, made.high),
                    f"{made.count:,}",
                    share(made.accuracy),
                    between(*(made.interval or (None, None))),
                    share(now.accuracy),
                ],
                url=labelled_url(report, **_within(made.low, made.high)) if made.count else None,
            )
            for made, now in zip(
                report.headline.calibration.bins, report.current.calibration.bins, strict=True
            )
            if made.count or now.count
        ],
        empty=NO_LABELS,
    )


def coverage(report: ReportDetail, card: Card) -> Chart:
    curve, target = card.curve, 1 - report.policy.guarantee.max_error
    series = [
        Series(name="Right", points=[Point(x=r.coverage, y=r.accuracy) for r in curve.rows]),
        Series(
            name="Lower bound",
            points=[Point(x=r.coverage, y=r.accuracy_floor) for r in curve.rows],
            mark="dashes",
        ),
        level("Target", target),
    ]
    if curve.chosen:
        chosen = [Point(x=curve.chosen[0], y=curve.chosen[1])]
        name = f"Policy {report.policy.version}"
        series.insert(0, Series(name=name, points=chosen, mark="dots", tone="second"))
    return Chart(
        name="coverage",
        title="Coverage against accuracy",
        caption=f"Each threshold under Policy {report.policy.version}: answering more costs "
        "accuracy. A threshold picked off this curve is not certified.",
        x=Axis(title="Answered without a warning", whole=True),
        y=Axis(title="Right among those", low=1 - error_reach(report), high=1),
        series=series,
        **curve_table(report.current),
    )


def error_reach(report: ReportDetail) -> float:
    """How much error an axis shows. The bound on the first few answers would squash the rest."""
    curve = report.current.curve
    errors = [point.error or 0 for point in curve if point.answered * 10 >= curve[-1].answered]
    return min(1, math.ceil(13 * max([*errors, 1.5 * report.policy.guarantee.max_error])) / 10)


def level(name: str, value: float) -> Series:
    points = [Point(x=0, y=value), Point(x=1, y=value)]
    return Series(name=name, points=points, mark="dashes", tone="plain")


def curve_table(current: Current) -> dict[str, Any]:
    step = max(1, -(-len(current.curve) // MAX_CURVE_ROWS))
    rows = [
        Row(cells=[number(p.threshold), *map(share, (p.coverage, p.error, p.error_bound))])
        for p in current.curve[::-step][::-1]
    ]
    columns = ["Threshold", "Answered", "Wrong", "Upper bound"]
    return {"columns": columns, "rows": rows, "empty": NO_LABELS}


def histogram(report: ReportDetail, card: Card) -> Chart:
    edges, traffic = card.histograms[0].edges, report.traffic
    bins = list(pairwise(edges))
    if report.headline.labels:
        urls = [labelled_url(report, **_within(*found)) for found in bins]
    else:
        window = {"since": traffic.since.isoformat(), "until": traffic.until.isoformat()}
        live = {"origin": "live", "drafted": "true", **window}
        urls = [page_url(report.project, "history", **live, **_within(*found)) for found in bins]
    counts = list(zip(*(series.counts for series in card.histograms), strict=True))
    return Chart(
        name="histogram",
        title="Confidence histogram",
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
        columns=["Confidence", *(series.name for series in card.histograms)],
        rows=[
            Row(cells=[between(*found), *(f"{count:,}" for count in row)], url=url)
            for found, row, url in zip(bins, counts, urls, strict=True)
            if any(row)
        ],
        empty="No drafts yet. Ask some questions, then re-fit.",
    )


def trend(report: ReportDetail) -> Chart:
    periods = report.trend if len(report.trend) > 1 else []
    names = [f"{place}: {period.until:%d %b}" for place, period in enumerate(periods, 1)]
    error, answered, allowed = [], [], []
    for name, period in zip(names, periods, strict=True):
        wrong = period.error
        error.append(Point(x=name, y=wrong.value, low=wrong.low, high=wrong.high))
        answered.append(Point(x=name, y=period.coverage.value))
        allowed.append(Point(x=name, y=report.policy.guarantee.max_error))
    return Chart(
        name="trend",
        title="Error and coverage over time",
        caption="The labels in runs of equal size, oldest first. Bars are intervals.",
        x=Axis(title="Run, and its last day", scale="names"),
        y=Axis(title="Share", whole=True),
        series=[
            Series(name="Wrong answers", points=error, tone="bad"),
            Series(name="Coverage", points=answered),
            Series(name="Error allowed", points=allowed, mark="dashes", tone="plain"),
        ],
        columns=["Until", "Labels", "Coverage", "Wrong answers", "Interval", "ECE"],
        rows=[
            Row(
                cells=[
                    f"{period.until:%d %b %Y %H:%M}",
                    f"{period.labels:,}",
                    share(period.coverage.value),
                    share(period.error.value),
                    between(period.error.low, period.error.high),
                    number(period.ece),
                ]
            )
            for period in periods
        ],
        empty="A trend needs 200 fair labels. Keep reviewing.",
    )


def volume(report: ReportDetail) -> Chart:
    days = report.traffic.days
    urls = [
        page_url(
            report.project,
            "history",
            origin="live",
            since=max(f"{day.day}T00:00:00+00:00", report.traffic.since.isoformat()),
            until=min(f"{day.day + timedelta(1)}T00:00:00+00:00", report.traffic.until.isoformat()),
        )
        for day in days
    ]
    actions = [("Answered", "answer", "main"), ("Flagged", "flag", "caution")]
    actions.append(("Abstained", "abstain", "plain"))
    return Chart(
        name="volume",
        title="Decisions a day",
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
        columns=["Day", *(name for name, _, _ in actions)],
        rows=[
            Row(cells=[str(day.day), *(f"{getattr(day, a):,}" for _, a, _ in actions)], url=url)
            for day, url in zip(days, urls, strict=True)
            if day.decisions
        ],
        empty="No live decisions in this window. Ask some questions, then re-fit.",
    )


def _within(low: float, high: float) -> dict[str, float | None]:
    """Only the last bin includes its upper edge."""
    return {"min_confidence": low, "below": high if high < 1 else None}
