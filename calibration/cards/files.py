"""A card's files, and writing them to a folder."""

import csv
import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from calibration.cards.page import render_page
from calibration.cards.records import Card, Curve
from calibration.errors import InputError


def card_files(card: Card) -> dict[str, bytes]:
    """Each file's content by its path."""
    figures = _draw(card)
    return {
        "report.html": render_page(card, figures).encode(),
        "metrics_overall.json": json_file(card.metrics),
        "abstention_policy.json": json_file(card.policy),
        "coverage_curve.csv": _curve_file(card.curve),
        **{f"figures/{name}.png": image for name, image in figures.items()},
    }


def card_html(card: Card) -> str:
    return render_page(card, _draw(card))


def json_file(data: Mapping[str, Any]) -> bytes:
    return (json.dumps(data, indent=2, allow_nan=False, ensure_ascii=False) + "\n").encode()


def prepare_folder(folder: Path) -> None:
    """Make the folder, so that a bad path is refused before any work is done."""
    try:
        (folder / "figures").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder} cannot hold the report: {error.strerror}.") from None


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    prepare_folder(folder)
    for name, content in files.items():
        try:
            (folder / name).write_bytes(content)
        except OSError as error:
            raise InputError(f"{folder / name} cannot be written: {error.strerror}.") from None


def _draw(card: Card) -> dict[str, bytes]:
    from calibration.cards.figures import draw_figures  # Matplotlib is slow to import.

    return draw_figures(card)


def _curve_file(curve: Curve) -> bytes:
    """Only numbers, so that no cell can be taken for a formula. Undefined ones are left empty."""
    more = list(curve.rows[0].more) if curve.rows else []
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["threshold", "coverage", "accuracy", "macro_f1", *more])
    writer.writerows(
        [row.threshold, row.coverage, row.accuracy, row.macro_f1, *map(row.more.get, more)]
        for row in curve.rows
    )
    return text.getvalue().encode()
