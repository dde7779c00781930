"""test_predictions.csv, written in pieces so that a large file takes little memory."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

import numpy as np

from calibration.cards.assess.context import RowUse
from calibration.cards.assess.predictions import Sample
from calibration.stats.inputs import Bools
from calibration.stats.uncertainty import Uncertainty
from sprout_core.tables.spreadsheets import defused

_CELLS_A_PIECE = 200_000
_HARMLESS = re.compile(r"[+-]+|[+-](?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?%?")
# A spreadsheet may split on `;` or a tab, and must start no cell inside someone's text.
_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]|^\s')


def predictions_csv(sample: Sample, threshold: float | None) -> Iterator[bytes]:
    step = _CELLS_A_PIECE // (len(sample.predictions.classes) + 10)
    answered = sample.predictions.answered(threshold)
    for start in range(0, len(answered), step):
        columns = dict(_columns(sample, slice(start, start + step), answered))
        lines = [] if start else [",".join(map(text_cell, columns))]
        lines += map(",".join, zip(*columns.values(), strict=True))
        yield "\n".join([*lines, ""]).encode()


def text_cell(text: str) -> str:
    """A CSV cell that no spreadsheet runs as a formula. A signed number is left as it is."""
    text = text if _HARMLESS.fullmatch(text) else defused(text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _columns(sample: Sample, rows: slice, answered: Bools) -> Iterator[tuple[str, Iterable[str]]]:
    found = sample.predictions
    names = [text_cell(name) for name in found.classes]
    if sample.texts is not None:
        yield "text", map(text_cell, sample.texts[rows])
    for heading, codes in (("label", found.labels), ("pred_label", found.predicted)):
        if codes is not None:
            yield heading, map(names.__getitem__, codes[rows].tolist())
    yield "confidence", _numbers(found.confidence[rows])
    yield "correct", _numbers(found.correct[rows].astype(int))
    if found.probabilities is not None:
        for name, column in zip(found.classes, found.probabilities[rows].T, strict=True):
            yield f"p_{name}", _numbers(column)
    if sample.sets is not None:
        yield "prediction_set", _set_cells(sample.sets[rows], found.classes)
    if found.disagree is not None:
        yield "disagree_word_char", _numbers(found.disagree[rows].astype(int))
    if found.uncertainty is not None:
        for name, column in zip(Uncertainty._fields, found.uncertainty[rows].T, strict=True):
            yield f"{name}_uncertainty", _numbers(column)
    if sample.calibrated is not None:
        yield "calibrated_confidence", _numbers(sample.calibrated[rows])
    yield "action", np.where(answered[rows], "answer", "abstain").tolist()
    yield "used_to", np.array([part.name.lower() for part in RowUse])[sample.parts[rows]].tolist()
    yield "row", _numbers(sample.numbers[rows])


def _numbers(values: np.ndarray) -> Iterable[str]:
    return map(repr, values.tolist())


def _set_cells(sets: Bools, classes: list[str]) -> Iterable[str]:
    @lru_cache(maxsize=1024)
    def cell(inside: bytes) -> str:
        names = [name for name, flag in zip(classes, inside, strict=True) if flag]
        return text_cell(json.dumps(names, ensure_ascii=False))

    return (cell(inside.tobytes()) for inside in sets)
