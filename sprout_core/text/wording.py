"""Numbers as people read them."""

import math

UNDEFINED = "–"
MAX_NAMED = 3


def share(value: float | None) -> str:
    """A percentage that reads 0% or 100% only when it is exactly that."""
    if value is None:
        return UNDEFINED
    if 0 < value < 0.001:
        return "<0.1%"
    if 0.999 < value < 1:
        return ">99.9%"
    return f"{value * 100:.1f}".removesuffix(".0") + "%"


def between(low: float | None, high: float | None) -> str:
    return UNDEFINED if low is None or high is None else f"{share(low)} to {share(high)}"


def number(value: float | None) -> str:
    return UNDEFINED if value is None else f"{value:.3f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some(names: list[str]) -> str:
    more = f"; and {len(names) - MAX_NAMED} more" if len(names) > MAX_NAMED else ""
    return "; ".join(names[:MAX_NAMED]) + more


def threshold(value: float) -> str:
    """Three digits, and more near 1, where saturated confidences differ only in their last."""
    if value > 1:
        return "above 1"
    nines = int(-math.log10(1 - value)) if value < 1 else 0
    return f"{value:.{max(3, nines + 2)}f}".rstrip("0").rstrip(".")
