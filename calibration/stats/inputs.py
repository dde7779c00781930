"""Checked arrays, and the base of every record. Rows are counted from 1 in messages."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import ConfigDict

from sprout_core.errors import InputError
from sprout_core.schemas import Schema

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Counts = NDArray[np.intp]


class FrozenModel(Schema):
    """An immutable result that survives a round trip through strict JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def as_numbers(values: ArrayLike, name: str = "score") -> Floats:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"Every {name} must be a number: {error}.") from error
    if array.ndim != 1:
        raise InputError(f"Expected one {name} a row, not an array of shape {array.shape}.")
    refuse_rows(~np.isfinite(array), array, name, "a finite number")
    return array


def as_probabilities(values: ArrayLike, name: str = "confidence") -> Floats:
    array = as_numbers(values, name)
    refuse_rows((array < 0) | (array > 1), array, name, "between 0 and 1")
    return array


def as_flags(values: ArrayLike, name: str = "correct", *, rows: int | None = None) -> Bools:
    array = as_numbers(values, f"value of `{name}`")
    refuse_rows((array != 0) & (array != 1), array, f"`{name}`", "true or false")
    if rows is not None and len(array) != rows:
        raise InputError(f"There are {rows:,} rows but {len(array):,} values of `{name}`.")
    return array.astype(bool)


def as_labelled(confidence: ArrayLike, correct: ArrayLike) -> tuple[Floats, Bools]:
    checked = as_probabilities(confidence)
    return checked, as_flags(correct, rows=len(checked))


def check_rate(value: float, name: str) -> None:
    if not 0 < value < 1:
        raise InputError(f"{name} must be above 0 and below 1, not {value}.")


def refuse_rows(bad: Bools, values: Floats, name: str, expected: str) -> None:
    if bad.any():
        row = int(bad.argmax())
        raise InputError(f"Row {row + 1}: {name} is {values[row]}, which is not {expected}.")
