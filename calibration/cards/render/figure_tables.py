"""Each of a card's figures as a table, for those who cannot see it or want the digits."""

from itertools import pairwise

from calibration.cards.records import Card, CardTable
from sprout_core.text.wording import between, share

MAX_TABLE_CLASSES = 20
MAX_CURVE_ROWS = 20


def reliability_table(card: Card) -> CardTable:
    """A row for each point, series by series."""
    return CardTable(
        title="Reliability diagram",
        columns=["Bin", "Series", "Confidence", "Right", "Interval", "Count"],
        rows=[
            [
                between(*point.edges),
                series.name,
                share(point.confidence),
                share(point.accuracy),
                between(point.low, point.high),
                f"{point.count:,}",
            ]
            for series in card.reliability
            for point in series.points
        ],
    )


def curve_table(card: Card) -> CardTable:
    curve = card.curve.rows
    step = max(1, -(-len(curve) // MAX_CURVE_ROWS))
    return CardTable(
        title="Coverage against accuracy",
        columns=["Threshold", "Answered", "Right", "Lower bound"],
        rows=[
            [f"{row.threshold:.8g}", *map(share, (row.coverage, row.accuracy, row.accuracy_floor))]
            for row in curve[::-step][::-1]
        ],
    )


def filled_bins(card: Card) -> dict[tuple[float, float], tuple[int, ...]]:
    """Each histogram's count, by the edges of the bins that hold anything."""
    counts = zip(*(series.counts for series in card.histograms), strict=True)
    bins = zip(pairwise(card.histograms[0].edges), counts, strict=True)
    return {edges: row for edges, row in bins if any(row)}


def histogram_table(card: Card) -> CardTable:
    return CardTable(
        title="Confidence histogram",
        columns=["Confidence", *(series.name for series in card.histograms)],
        rows=[
            [between(*edges), *(f"{count:,}" for count in counts)]
            for edges, counts in filled_bins(card).items()
        ],
    )


def matrix_table(card: Card) -> CardTable:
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
