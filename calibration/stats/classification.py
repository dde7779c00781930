"""How often each class is predicted rightly, and what it is mistaken for."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from calibration.stats.distributions import UNKNOWN, as_classes, as_distributions
from calibration.stats.inputs import Counts, Floats, FrozenModel, refuse_rows
from calibration.stats.intervals import Interval, proportion_interval
from sprout_core.errors import InputError

MAX_CLASSES = 2000  # The confusion matrix grows with the square.


class ClassScore(FrozenModel):
    label: str
    support: int = Field(description="Rows that truly have this class.")
    predicted: int
    errors: int = Field(description="Rows of this class that were given another.")
    error: float | None = Field(description="errors / support, which is 1 less the recall.")
    error_interval: Interval | None
    precision: float | None
    f1: float | None
    mistaken_for: str | None = Field(description="The class most often given in its place.")


class ClassificationSummary(FrozenModel):
    """A measure is None where it is undefined."""

    rows: int
    unknown: int = Field(description="Wrong predictions whose true class was not given.")
    accuracy: float | None
    accuracy_interval: Interval | None
    macro_f1: float | None = Field(description="Over the classes that are true or predicted.")
    labels: list[str]
    confusion_matrix: list[list[int]] = Field(description="Rows are true, columns predicted.")
    per_class: list[ClassScore]


def summarise_classes(
    true: Sequence[str | None],
    predicted: Sequence[str],
    *,
    classes: Sequence[str] = (),
    confidence_level: float = 0.95,
) -> ClassificationSummary:
    """Score predicted labels. `classes` come first, then any others that occur, sorted.

    A true label of None means wrong, with the true class unknown. It counts against accuracy and
    the predicted class's precision, and is in no row of the matrix.
    """
    others = {label for label in (*true, *predicted) if label is not None} - set(classes)
    names = [*dict.fromkeys(classes), *sorted(others)]
    index = {name: position for position, name in enumerate(names)}
    return summarise_indices(
        [UNKNOWN if label is None else index[label] for label in true],
        [index[label] for label in predicted],
        names,
        confidence_level=confidence_level,
    )


def summarise_indices(
    true: ArrayLike, predicted: ArrayLike, classes: Sequence[str], *, confidence_level: float = 0.95
) -> ClassificationSummary:
    """`summarise_classes` for indices into `classes`, with -1 for an unknown true class."""
    size = len(classes)
    if size > MAX_CLASSES:
        raise InputError(f"There are {size:,} classes; at most {MAX_CLASSES:,} can be compared.")
    given = as_classes(predicted, size)
    refuse_rows(given == UNKNOWN, given.astype(float), "the prediction", "the index of a class")
    truth = as_classes(true, size, rows=len(given))
    known = truth != UNKNOWN
    matrix = np.bincount(truth[known] * size + given[known], minlength=size**2).reshape(size, size)
    chosen, right = np.bincount(given, minlength=size), int(matrix.trace())
    return ClassificationSummary(
        rows=len(given),
        unknown=int((~known).sum()),
        accuracy=right / len(given) if len(given) else None,
        accuracy_interval=proportion_interval(right, len(given), confidence_level=confidence_level),
        macro_f1=macro_f1(matrix.diagonal(), matrix.sum(axis=1), chosen),
        labels=list(classes),
        confusion_matrix=matrix.tolist(),
        per_class=[
            _class_score(index, matrix[index], int(chosen[index]), classes, confidence_level)
            for index in range(size)
        ],
    )


def macro_f1(right: Counts, support: Counts, predicted: Counts) -> float | None:
    """The mean F1 of the classes that occur, from three counts for each class."""
    occurs = support + predicted > 0
    return (
        float(np.mean(2 * right[occurs] / (support + predicted)[occurs])) if occurs.any() else None
    )


def class_brier(probabilities: ArrayLike, labels: ArrayLike) -> float | None:
    """The squared error summed over the classes, from 0 to 2. Every true class must be known."""
    table, chosen = _true_probabilities(probabilities, labels)
    errors = np.einsum("ij,ij->i", table, table) - 2 * chosen + 1
    return max(0.0, float(errors.mean())) if len(table) else None


def class_log_loss(probabilities: ArrayLike, labels: ArrayLike) -> float | None:
    """The mean of -log(the true class's probability), which is held above 0."""
    _, chosen = _true_probabilities(probabilities, labels)
    return float(-np.log(np.maximum(chosen, np.finfo(float).eps)).mean()) if len(chosen) else None


def _true_probabilities(probabilities: ArrayLike, labels: ArrayLike) -> tuple[Floats, Floats]:
    table = as_distributions(probabilities)
    truth = as_classes(labels, table.shape[1], rows=len(table))
    refuse_rows(truth == UNKNOWN, truth.astype(float), "the label", "a known class")
    return table, table[np.arange(len(table)), truth]


def _class_score(
    index: int, row: Counts, predicted: int, classes: Sequence[str], level: float
) -> ClassScore:
    support, right = int(row.sum()), int(row[index])
    errors = support - right
    mistakes = np.where(np.arange(len(row)) == index, 0, row)
    return ClassScore(
        label=classes[index],
        support=support,
        predicted=predicted,
        errors=errors,
        error=errors / support if support else None,
        error_interval=proportion_interval(errors, support, confidence_level=level),
        precision=right / predicted if predicted else None,
        f1=2 * right / (support + predicted) if support + predicted else None,
        mistaken_for=classes[int(mistakes.argmax())] if errors else None,
    )
