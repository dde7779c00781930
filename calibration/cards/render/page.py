"""A card as one HTML page that needs no other file and runs no script."""

import base64
from collections.abc import Mapping

from django.template.loader import render_to_string

from calibration.cards.records import Card, CardTable
from sprout_core.text.wording import between, share

MAX_TABLE_CLASSES = 20
MAX_CURVE_ROWS = 20


def render_page(card: Card, figures: Mapping[str, bytes]) -> str:
    numbers = _numbers(card)
    shown = [
        {
            "image": base64.b64encode(image).decode(),
            "caption": getattr(card.captions, name),
            "table": numbers[name],
        }
        for name, image in figures.items()
    ]
    return render_to_string("calibration/report.html", {"card": card, "figures": shown})


def _numbers(card: Card) -> dict[str, CardTable]:
    """Each figure as a table, for those who cannot see it or want the digits."""
    curve = card.curve.rows
    step = max(1, -(-len(curve) // MAX_CURVE_ROWS))
    return {
        "reliability_diagram": CardTable(
            title="Reliability diagram",
            columns=["Series", "Confidence", "Right", "Interval", "Count"],
            rows=[
                [
                    series.name,
                    share(point.confidence),
                    share(point.accuracy),
                    between(point.low, point.high),
                    f"{point.count:,}",
                ]
                for series in card.reliability
                for point in series.points
            ],
        ),
        "coverage_vs_accuracy": CardTable(
            title="Coverage against accuracy",
            columns=["Threshold", "Answered", "Right"],
            rows=[
                [f"{row.threshold:.8g}", share(row.coverage), share(row.accuracy)]
                for row in curve[::-step][::-1]
            ],
        ),
        "probability_histograms": CardTable(
            title="Confidence histogram",
            columns=["Series", "Confidence", "Count"],
            rows=[
                [series.name, between(low, high), f"{count:,}"]
                for series in card.histograms
                for low, high, count in zip(
                    series.edges, series.edges[1:], series.counts, strict=False
                )
                if count
            ],
        ),
        "confusion_matrix": _matrix_numbers(card),
    }


def _matrix_numbers(card: Card) -> CardTable:
    """The whole matrix, or where that is too wide to read, its filled cells."""
    matrix = card.matrix
    rows = list(zip(matrix.rows, matrix.counts, strict=True))
    if len(matrix.columns) <= MAX_TABLE_CLASSES:
        columns = [matrix.row_title, *matrix.columns]
        cells = [[name, *(f"{count:,}" for count in counts)] for name, counts in rows]
    else:
        columns = [matrix.row_title, matrix.column_title, "Count"]
        cells = [
            [name, column, f"{count:,}"]
            for name, counts in rows
            for column, count in zip(matrix.columns, counts, strict=True)
            if count
        ]
    return CardTable(title=matrix.title, columns=columns, rows=cells)
