"""The confidence from which an answer is called well supported."""

from numpy.typing import ArrayLike

from calibration.stats.reliability import reliability_bins

DEFAULT_CUTOFF = 0.70


def band_cutoff(
    confidence: ArrayLike, correct: ArrayLike, *, accuracy: float = 0.75, bins: int = 10
) -> float | None:
    """Pool bins from the top while they reach `accuracy`, and give the last one's lower edge.

    None if the top bin misses; the default cut-off if there are no labels.
    """
    populated = [found for found in reliability_bins(confidence, correct, bins=bins) if found.count]
    if not populated:
        return DEFAULT_CUTOFF
    cutoff, count, right = None, 0, 0
    for found in reversed(populated):
        count, right = count + found.count, right + found.correct
        if right / count < accuracy:
            break
        cutoff = found.low
    return cutoff
