"""Why a project is not certified, and how many more reviews are likely to change that."""

import math
from functools import partial
from typing import Any

from calibration.models.runs import Run, Terms
from calibration.policy.labels import TRAIN_SHARE, Label
from calibration.policy.objections import Objection
from calibration.policy.runs import folds, repeats_in, series_of
from calibration.policy.samples import FairLabels
from calibration.policy.scales import Scale
from calibration.stats.forecast import audits_needed, fewest_audits
from calibration.stats.looks import refutes

AUDIT_SHARE_UNTIL_CERTIFIED = 0.8  # Of the items that the queue serves.
EARLY = 50  # With fewer labels, a bad start may be only bad luck.


def advice(
    scale: Scale,
    threshold: float | None,
    tested: list[Label],
    run: Run,
    fair: FairLabels,
    terms: Terms,
    objection: Objection | None,
) -> dict[str, Any]:
    """The Guarantee's `reason` and `labels_needed`. A `threshold` is one that `tested` suggest.

    Reviews add only to the audit series, so that is what is forecast, whatever `tested` are.
    """
    if objection:
        return {"reason": objection.reason}
    audits, searched = fair.series[0], terms.objective.name == "max_error"
    series = series_of(run, audits, fair, terms)
    planned = series.terms.imply(terms, raw=scale.raw)
    outlook: dict[str, Any] = {
        "audits": audits.count,
        "tested_share": 1 if scale.raw and searched else 1 - TRAIN_SHARE,
        "allowed": partial(series.allowed, terms=terms, planned=planned),
    }
    repeats = set(repeats_in(tested))
    distinct = [label for label in tested if label.verdict_id not in repeats]
    reason = "There are too few fair labels." if tested else "No fair labels yet."
    current = (each.terms for each in run.series if each.since == fair.since)
    if not all(first.match(terms, raw=scale.raw) for first in current):
        reason = (
            "The settings changed after the labels were first tested, so it takes more of them."
        )
    if 2 * len(distinct) < len(tested):
        reason = (
            f"The {len(tested):,} labels are about too few distinct questions: {len(distinct):,}."
        )

    needed, known = None, scale.rows(distinct)
    answerable = known.eligible
    assert answerable is not None
    if searched and distinct:
        answerable = answerable & (scale.confidence_at(known.scores) >= terms.abstain_threshold)
    elif threshold is not None:
        answerable = answerable & (known.scores >= threshold)
    if threshold is not None:
        needed = audits_needed(
            known._replace(eligible=answerable),
            scale.rows(folds(audits.labels, scale, terms)[1] if tested else []),
            only=None if searched else threshold,
            **outlook,
        )
    if needed is not None:
        return {"reason": reason, "labels_needed": _in_reviews(needed)}
    too_wrong = refutes(~known.correct[answerable], terms.objective.max_error)
    if threshold is None or (len(distinct) < EARLY and answerable.any() and not too_wrong):
        least = fewest_audits(**outlook)
        unknown = {"answered": 0, "errors": 0}  # Which makes it read "at least".
        return {"reason": reason, "labels_needed": least and _in_reviews(least), **unknown}
    if not answerable.any():
        return {"reason": "No labelled draft is confident enough to be answered."}
    if too_wrong:
        return {"reason": "Too many of the labelled answers are wrong."}
    return {"reason": "So far the error looks too near the limit for more labels to settle it."}


def _in_reviews(audits: int) -> int:
    """The queue serves other items too, by lot, so a standard deviation is added."""
    spread = math.sqrt(audits * (1 - AUDIT_SHARE_UNTIL_CERTIFIED))
    return math.ceil((audits + spread) / AUDIT_SHARE_UNTIL_CERTIFIED)
