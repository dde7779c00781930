"""Choosing among calibrators by cross-validated log loss."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from calibration.stats import fitting
from calibration.stats.calibrators import EDGE, Calibrator, RetrievalScorer, Weakest
from calibration.stats.evidence import Columns, Evidence
from calibration.stats.inputs import Bools, Floats, FrozenModel, as_flags
from calibration.stats.metrics import log_losses
from sprout_core.errors import InputError

DEFAULT = "default"
FOLDS = 5
MIN_LABELS = 30

Name = TypeVar("Name", bound=str)
Fitter = Callable[[Columns, Bools, Calibrator], Calibrator]


class MethodScore(FrozenModel):
    method: str
    log_loss: float = Field(description="Cross-validated.")


class Selection(FrozenModel):
    calibrator: Calibrator
    method: str = Field(description="The candidate that won; `default` if the default was kept.")
    candidates: list[MethodScore]
    labels: int


def choose_calibrator(
    rows: Sequence[Evidence], correct: ArrayLike, *, default: Calibrator, seed: int = 0
) -> Selection:
    """Fit the calibrator that `best_method` picks by cross-validation, or keep `default`.

    `rows` hold each draft's evidence, and `correct` whether it was right.
    """
    columns, right = Columns.of(rows), as_flags(correct, rows=len(rows))
    if not len(right):
        return Selection(calibrator=default, method=DEFAULT, candidates=[], labels=0)
    fitters = _fitters(columns, default) if len(right) >= MIN_LABELS else {}
    predictions = {DEFAULT: default.predict_columns(columns)}
    predictions |= _out_of_fold(fitters, columns, right, default, seed)
    losses = {name: log_losses(found, right, edge=EDGE) for name, found in predictions.items()}
    # One standard error at the fewest labels, and less as they grow.
    method = best_method(predictions, right, standard_errors=np.sqrt(MIN_LABELS / len(right)))
    return Selection(
        calibrator=default if method == DEFAULT else fitters[method](columns, right, default),
        method=method,
        candidates=[
            MethodScore(method=name, log_loss=loss.mean()) for name, loss in losses.items()
        ],
        labels=len(right),
    )


def best_method(
    predictions: Mapping[Name, Floats], correct: Bools, *, standard_errors: float = 1
) -> Name:
    """The method with the least log loss, if it beats the first by that many standard errors.

    `predictions` are each method's out-of-sample confidences, the one to beat first.
    """
    losses = {name: log_losses(found, correct, edge=EDGE) for name, found in predictions.items()}
    first, *others = losses

    def clearly_better(name: Name) -> bool:
        gains = losses[first] - losses[name]
        return bool(gains.mean() > standard_errors * gains.std(ddof=1) / np.sqrt(len(gains)))

    return min(filter(clearly_better, others), key=lambda name: losses[name].mean(), default=first)


def cross_predict(
    rows: Sequence[Evidence], correct: ArrayLike, *, default: Calibrator, method: str, seed: int = 0
) -> Floats:
    """Each row's confidence from a fit that did not see it. `method` is a Selection's."""
    columns, right = Columns.of(rows), as_flags(correct, rows=len(rows))
    unfitted = default.predict_columns(columns)
    fitters = _fitters(columns, default)
    if method not in (DEFAULT, default.method, *fitters):
        raise InputError(f"The method must be one of {', '.join([DEFAULT, *fitters])}: {method!r}.")
    if method not in fitters or len(right) < 2:
        return unfitted
    return _out_of_fold({method: fitters[method]}, columns, right, default, seed)[method]


def _fitters(columns: Columns, default: Calibrator) -> dict[str, Fitter]:
    fitters = _methods(columns, default)
    if isinstance(default, Weakest) and set(default.signals) - columns.values.keys():
        return {name: partial(_fit_what_is_seen, fit) for name, fit in fitters.items()}
    return fitters


def _fit_what_is_seen(
    fit: Fitter, columns: Columns, correct: Bools, base: Calibrator
) -> Calibrator:
    """What is learned of one signal must not bend another that no label had."""
    seen = [name for name in base.signals if name in columns.values]
    unseen = [name for name in base.signals if name not in seen]
    if not seen:  # The base is then a constant, which the intercept stands for.
        fitted = fitting.logistic(columns, correct, None, curved=False)
        return fitted.model_copy(update={"unlearned": unseen})
    narrowed = base.model_copy(update={"signals": seen})
    return fit(columns, correct, narrowed).model_copy(update={"unlearned": unseen})


def _methods(columns: Columns, default: Calibrator) -> dict[str, Fitter]:
    if isinstance(default, RetrievalScorer):
        return {"retrieval": fitting.retrieval}
    if len(columns.values) > 1:
        return {**fitting.MONOTONE, "logistic": fitting.logistic}
    if columns.values.keys() <= set(default.signals):
        return dict(fitting.MONOTONE)
    # No map over the default can learn a signal that it does not read.
    return {"logistic": partial(fitting.logistic, curved=False)}


def _out_of_fold(
    fitters: dict[str, Fitter], columns: Columns, correct: Bools, default: Calibrator, seed: int
) -> dict[str, Floats]:
    folds = np.random.default_rng(seed).permutation(columns.rows) % FOLDS
    predictions = {name: np.empty(columns.rows) for name in fitters}
    for fold in range(min(FOLDS, columns.rows)):
        held_out = folds == fold
        train, test = columns.take(~held_out), columns.take(held_out)
        for name, fit in fitters.items():
            fitted = fit(train, correct[~held_out], default)
            predictions[name][held_out] = fitted.predict_columns(test)
    return predictions
