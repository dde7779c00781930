"""Assessing a file of predictions."""

import numpy as np

from calibration.cards.assess.abstention import abstention_policy
from calibration.cards.assess.context import Context, RowUse
from calibration.cards.assess.measures import (
    overall_metrics,
    score_calibration,
    stated_and_truth,
)
from calibration.cards.assess.options import CardOptions
from calibration.cards.assess.predictions import Predictions, Sample
from calibration.cards.assess.recalibration import (
    METHODS,
    Method,
    Recalibration,
    cross_calibrate,
    fit_on_sample,
    top_label,
)
from calibration.cards.assess.sets import score_sets
from calibration.cards.assess.splits import FOLDS, deal
from calibration.cards.assess.summary import AbstentionPolicy, CalibratorScore, Metrics
from calibration.stats.inputs import Counts, Floats
from calibration.stats.selection import best_method

MIN_CALIBRATION_ROWS = 10
_SHARES = (0.25, 0.375, 0.375)  # To choose, to certify and to score.


def assess_predictions(
    found: Predictions, context: Context, options: CardOptions
) -> tuple[Sample, Metrics, AbstentionPolicy]:
    """The metrics describe every row as given. The threshold is on the confidence as given too."""
    parts = _parts(context, options)
    calibrators, calibration, calibrated = _calibrators(found, context.groups, options)
    unseen = np.ones(len(found), bool) if context.split is None else context.split != RowUse.CHOOSE
    conformal, sets = score_sets(found, context.groups, options, unseen=unseen, scored=unseen)
    sample = Sample(found, context.numbers, parts, context.slices, sets, calibrated)
    choose, certify, score = (found.take(parts == part) for part in RowUse)
    policy = abstention_policy(choose, certify, score, options)
    metrics = overall_metrics(
        sample,
        policy.recommended_threshold,
        bins=options.bins,
        seed=options.seed,
        calibrators=calibrators,
        calibration=calibration,
        conformal=conformal,
    )
    return sample, metrics, policy


def _parts(context: Context, options: CardOptions) -> Counts:
    groups, seed = context.groups, options.seed
    # Under `max_error` no rows are needed to choose, so they certify too.
    shares = (0.0, sum(_SHARES[:2]), _SHARES[2]) if options.objective == "max_error" else _SHARES
    if context.split is None:
        return deal(groups, shares, seed=seed)
    parts = context.split.copy()
    if RowUse.CERTIFY not in parts:  # The model may have learnt its train rows: they never certify.
        test = parts == RowUse.SCORE
        parts[test] = deal(groups[test], (0, 1, 1), seed=seed)
    elif RowUse.CHOOSE not in parts:
        validation = parts == RowUse.CERTIFY
        parts[validation] = deal(groups[validation], shares[:2], seed=seed)
    return parts


def _calibrators(
    found: Predictions, groups: Counts, options: CardOptions
) -> tuple[dict[Method, CalibratorScore], Recalibration | None, Floats | None]:
    """Each method's cross-validated scores, the best one's fit, and its confidences."""
    if len(found) < MIN_CALIBRATION_ROWS or len(np.unique(groups)) < FOLDS:
        return {}, None, None
    stated, truth = stated_and_truth(found)
    scores, confidences = {}, {}
    for method in METHODS:
        calibrated = cross_calibrate(method, stated, truth, groups, options.seed)
        scores[method] = score_calibration(calibrated, truth, options.bins)
        confidences[method] = top_label(calibrated, truth)[0]
    choice = options.calibration
    best = best_method(confidences, found.correct) if choice == "auto" else choice
    fitted = fit_on_sample(best, stated, truth, np.arange(len(found)), options.seed)
    return scores, fitted, confidences[best]
