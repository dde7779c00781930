"""A card's four figures, as PNG files. Marks and hatching tell series apart, as colour does."""

import io
import warnings
from collections.abc import Callable
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from calibration.cards.records import Card, Matrix

BLUE, ORANGE, GREEN, GREY = "#0072b2", "#d55e00", "#00795a", "#667085"
COLOURS = (BLUE, ORANGE, GREEN)
MAX_LABEL_CHARS = 24
MAX_DRAWN_CLASSES = 16


def draw_figures(card: Card) -> dict[str, bytes]:
    """Each figure by its name, in the order of the 2 by 2 grid."""
    return {
        "reliability_diagram": _render(card, _reliability),
        "coverage_vs_accuracy": _render(card, _coverage),
        "probability_histograms": _render(card, _histograms),
        "confusion_matrix": _render(card, _matrix),
    }


def _render(card: Card, draw: Callable[[Axes, Card], None]) -> bytes:
    figure = Figure(figsize=(6, 4.8), dpi=150, layout="constrained")
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_axisbelow(True)
    draw(axes, card)
    legend = axes.get_legend()
    labels = [*axes.get_xticklabels(), *axes.get_yticklabels(), axes.xaxis.label, axes.yaxis.label]
    for text in [*labels, axes.title, *(legend.get_texts() if legend else [])]:
        text.set_parse_math(False)  # "$5 or $6" is a name, not a formula.
    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        figure.savefig(image, format="png", metadata={"Software": None})
    return image.getvalue()


def _reliability(axes: Axes, card: Card) -> None:
    _name(axes, "Reliability diagram", "Confidence", "Share that was right")
    populated = [series for series in card.reliability if series.points]
    if not populated:
        return _nothing(axes)
    axes.plot([0, 1], [0, 1], "--", color=GREY, linewidth=1, label="Perfect calibration")
    for series, colour, marker in zip(populated, cycle(COLOURS), cycle("osD")):
        confidence, accuracy, low, high = np.array(
            [(point.confidence, point.accuracy, point.low, point.high) for point in series.points]
        ).T
        axes.vlines(confidence, low, high, color=colour, alpha=0.4, linewidth=2)
        axes.plot(confidence, accuracy, marker=marker, color=colour, label=series.name)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    _percent_axes(axes)
    _legend(axes)
    return None


def _coverage(axes: Axes, card: Card) -> None:
    _name(axes, "Coverage against accuracy", "Share answered", "Share of those that was right")
    curve = card.curve
    rows = [row for row in curve.rows if row.accuracy is not None]
    if not rows:
        return _nothing(axes)
    coverage, accuracy, floor = np.array(
        [(row.coverage, row.accuracy, row.accuracy_floor) for row in rows], dtype=float
    ).T
    axes.plot(coverage, accuracy, color=BLUE, marker="." * (len(rows) < 30), label="Measured")
    if np.isfinite(floor).any():
        axes.fill_between(coverage, floor, accuracy, color=BLUE, alpha=0.15, label="To lower bound")
    lowest = accuracy.min()
    if curve.target_accuracy is not None:
        axes.axhline(curve.target_accuracy, linestyle="--", color=GREY, linewidth=1, label="Target")
        lowest = min(lowest, curve.target_accuracy)
    if curve.chosen:
        axes.plot(*curve.chosen, "D", color=ORANGE, markersize=8, label="Policy")
    axes.set(xlim=(-0.02, 1.02), ylim=(max(lowest - 0.1, -0.02), 1.01))
    _percent_axes(axes)
    _legend(axes)
    return None


def _histograms(axes: Axes, card: Card) -> None:
    _name(axes, "Confidence histogram", "Confidence", "Count")
    if not any(sum(series.counts) for series in card.histograms):
        return _nothing(axes)
    styles = zip(card.histograms, cycle(COLOURS), cycle(["", "///", "..."]))
    for place, (series, colour, hatch) in enumerate(styles):
        bins = np.diff(series.edges)
        width = 0.9 * bins / len(card.histograms)
        left = np.array(series.edges[:-1]) + 0.05 * bins + place * width
        style = {"color": colour, "hatch": hatch, "edgecolor": "white", "linewidth": 0}
        axes.bar(left, series.counts, width, align="edge", label=series.name, **style)  # type: ignore[arg-type]
    axes.set_xlim(-0.02, 1.02)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(axis="y", alpha=0.25)
    _legend(axes)
    return None


def most_confused(matrix: Matrix) -> Matrix:
    """Of more classes than can be read, those in the commonest mistakes, and the rest as one."""
    size = len(matrix.rows)
    if size <= MAX_DRAWN_CLASSES or matrix.rows != matrix.columns:
        return matrix
    counts = np.array(matrix.counts)
    mistakes = counts - np.diag(counts.diagonal())
    worst = np.argsort(-mistakes, axis=None, kind="stable")[: MAX_DRAWN_CLASSES**2]
    pairs = np.column_stack(np.divmod(worst, size)).ravel().tolist()
    kept = list(dict.fromkeys(pairs))[: MAX_DRAWN_CLASSES - 2]
    merge = np.zeros((len(kept) + 1, size))
    merge[np.arange(len(kept)), kept] = 1
    merge[-1] = 1 - merge.sum(axis=0)
    names = [*(matrix.rows[index] for index in kept), f"({size - len(kept):,} others)"]
    return matrix.model_copy(
        update={
            "title": f"Most confused of {size:,} classes",
            "rows": names,
            "columns": names,
            "counts": (merge @ counts @ merge.T).astype(int).tolist(),
        }
    )


def _matrix(axes: Axes, card: Card) -> None:
    matrix = most_confused(card.matrix)
    _name(axes, matrix.title, matrix.column_title, matrix.row_title)
    counts = np.array(matrix.counts)
    if not counts.any():
        return _nothing(axes)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    if matrix is not card.matrix:
        # The last cell would pass off mistakes among the other classes as right.
        counts[-1, -1], shares[-1, -1] = 0, np.nan
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    few = max(counts.shape) <= 6
    if few:
        axes.figure.colorbar(image, format=PercentFormatter(1), label="Share of the row")
    size = 10 if few else 7.5
    columns = [_short(name) for name in matrix.columns]
    slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    crowded = len(columns) * max(map(len, columns)) > 40
    axes.set_xticks(range(len(columns)), columns, fontsize=size, **(slant if crowded else {}))
    axes.set_yticks(range(len(matrix.rows)), [_short(name) for name in matrix.rows], fontsize=size)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    for row, column in np.argwhere(counts >= (0 if few else 1)):
        ink = "white" if shares[row, column] > 0.6 else "black"
        count = counts[row, column]
        text = f"{count:,}" if few else f"{count / 1000:.0f}k" if count > 9999 else str(count)
        axes.text(column, row, text, ha="center", va="center", color=ink, fontsize=size)
    return None


def _name(axes: Axes, title: str, across: str, up: str) -> None:
    axes.set_title(title, fontweight="bold")
    axes.set(xlabel=across, ylabel=up)


def _nothing(axes: Axes) -> None:
    axes.set(xticks=[], yticks=[])
    axes.text(0.5, 0.5, "Nothing to show yet", ha="center", va="center", color=GREY, fontsize=12)


def _percent_axes(axes: Axes) -> None:
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.25)


def _legend(axes: Axes) -> None:
    """Below the plot, where it hides no data."""
    entries = len(axes.get_legend_handles_labels()[1])
    columns = 2 if entries == 3 else entries
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14), ncols=columns, frameon=False)


def _short(name: str) -> str:
    name = "".join(char if char.isprintable() else " " for char in name)
    half = MAX_LABEL_CHARS // 2  # Long names often differ only at their ends.
    return name if len(name) <= MAX_LABEL_CHARS else f"{name[: half - 1]}…{name[-half:]}"
