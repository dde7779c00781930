"""Dealing rows into parts at random, without parting a group."""

from collections.abc import Sequence

import numpy as np

from calibration.stats.inputs import Counts

FOLDS = 5
_ENOUGH = 100_000  # More rows than this no longer move a fit with few parameters.


def deal(
    groups: Counts, shares: Sequence[float], *, seed: int, strata: Counts | None = None
) -> Counts:
    """Each row's part, as an index into `shares`. Each stratum is shared out by itself."""
    random = np.random.default_rng(seed)
    _, first, group, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    stratum = np.zeros(len(sizes), dtype=np.intp) if strata is None else strata[first]
    order = np.lexsort((random.random(len(sizes)), stratum))
    stratum, sizes = stratum[order], sizes[order]
    totals = np.bincount(stratum, sizes)
    middles = sizes.cumsum() - sizes / 2 - (totals.cumsum() - totals)[stratum]
    # A stratum's groups lie on a circle that is turned at random, so small strata favour no part.
    places = (middles / totals[stratum] + random.random(len(totals))[stratum]) % 1
    parts = np.empty(len(order), dtype=np.intp)
    parts[order] = np.searchsorted(np.cumsum(shares)[:-1] / sum(shares), places, side="right")
    return parts[group]


def at_most_enough(rows: Counts, seed: int) -> Counts:
    """The rows, or of very many a random sample."""
    if len(rows) <= _ENOUGH:
        return rows
    return np.random.default_rng(seed).choice(rows, _ENOUGH, replace=False)


def join_groups(first: Counts, second: Counts) -> Counts:
    """Groups in which rows that share either kind of group are together."""
    rows = np.arange(len(first))
    leaders = []
    for groups in (first, second):
        _, leader, group = np.unique(groups, return_index=True, return_inverse=True)
        leaders.append(leader[group])
    return linked_groups(len(rows), np.tile(rows, 2), np.concatenate(leaders))


def linked_groups(rows: int, left: Counts, right: Counts) -> Counts:
    """A group for each row, where each row in `left` is linked to its partner in `right`."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(left), dtype=bool), (left, right)), shape=(rows, rows))
    return np.asarray(connected_components(links, directed=False)[1], dtype=np.intp)
