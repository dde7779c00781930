"""Rows of named signals, held by column."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np

from calibration.stats.inputs import Bools, Floats, refuse_rows
from sprout_core.errors import InputError

Evidence = Mapping[str, float]

_BLOCK = 1024  # Rows read together, few enough to stay in the processor's cache.


@dataclass(frozen=True)
class Columns:
    """One array for each signal, with NaN where a row lacks it."""

    rows: int
    values: Mapping[str, Floats]

    @classmethod
    def of(cls, rows: Sequence[Evidence], signals: Iterable[str] | None = None) -> Self:
        """Read `signals` from the rows; by default, all that occur."""
        names = sorted(set(chain.from_iterable(rows)) if signals is None else signals)
        values = {name: np.empty(len(rows)) for name in names}
        for start in range(0, len(rows), _BLOCK):
            block = rows[start : start + _BLOCK]
            for name in names:
                values[name][start : start + _BLOCK] = _read(block, name, start)
        return cls(len(rows), values)

    def get(self, signal: str) -> Floats:
        return self.values[signal] if signal in self.values else np.full(self.rows, np.nan)

    def probability(self, signal: str) -> Floats:
        column = self.get(signal)
        refuse_rows((column < 0) | (column > 1), column, signal, "between 0 and 1")
        return column

    def take(self, mask: Bools) -> "Columns":
        return Columns(int(mask.sum()), {name: row[mask] for name, row in self.values.items()})


def _read(block: Sequence[Evidence], name: str, start: int) -> Floats:
    try:
        column = np.fromiter((row.get(name, np.nan) for row in block), np.float64, len(block))
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"Every {name} must be a number: {error}.") from error
    for index in np.flatnonzero(~np.isfinite(column)).tolist():
        if name in block[index]:
            raise InputError(
                f"Row {start + index + 1}: {name} is {block[index][name]}, "
                "which is not a finite number."
            )
    return column
