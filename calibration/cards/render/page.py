"""A card as one HTML page that needs no other file and runs no script."""

import base64
from collections.abc import Mapping

from django.template.loader import render_to_string

from calibration.cards.records import Card
from calibration.cards.render import figure_tables

_TABLES = {
    "reliability_diagram": figure_tables.reliability_table,
    "coverage_vs_accuracy": figure_tables.curve_table,
    "probability_histograms": figure_tables.histogram_table,
    "confusion_matrix": figure_tables.matrix_table,
}


def render_page(card: Card, figures: Mapping[str, bytes]) -> str:
    shown = [
        {
            "image": base64.b64encode(image).decode(),
            "caption": getattr(card.captions, name),
            "table": _TABLES[name](card),
        }
        for name, image in figures.items()
    ]
    return render_to_string("calibration/report.html", {"card": card, "figures": shown})
