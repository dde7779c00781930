"""What the Policy in force would do with decisions that were made under any Policy."""

from collections.abc import Sequence

import numpy as np
from django.db.models import Exists, OuterRef

from calibration.models import Action, Fold, Policy, Project, Verdict
from calibration.policy.classes import ClassSets, classify
from calibration.policy.labels import CERTIFYING_WINDOW, fair_sample
from calibration.policy.pipeline import Pipeline, rule_score
from calibration.policy.rules import apply_policy
from calibration.policy.scales import Scale
from calibration.reports.outcomes import OUTCOME_COLUMNS, Outcome, full_figures
from calibration.reports.schema import Current, ThresholdPoint
from calibration.settings import LoopSettings
from calibration.stats.calibrators import Evidence
from calibration.stats.intervals import upper_bound
from calibration.stats.metrics import risk_coverage
from calibration.stats.selection import cross_predict

MAX_CURVE_POINTS = 200

_NEITHER_PAUSED_NOR_STRICT = LoopSettings()


def action_under(
    policy: Policy, confidence: float, evidence: Evidence, vetoes: Sequence[str]
) -> Action:
    """What the Policy's thresholds and the vetoes make of a draft."""
    return apply_policy(
        policy,
        _NEITHER_PAUSED_NOR_STRICT,
        "certified",
        confidence=confidence,
        evidence=evidence,
        vetoes=vetoes,
    ).action


def rests_on_audits(policy: Policy) -> bool:
    """Whether audits gave or revoked its guarantee. Then no file's labels may stand in for them."""
    status, source = policy.guarantee.status, policy.guarantee.source
    return status == "revoked" or (status, source) == ("certified", "audit")


def current(project: Project, pipeline: Pipeline, policy: Policy, max_ece: float) -> Current:
    fit, imports = policy.fit, not rests_on_audits(policy)
    sample = fair_sample(project, fingerprint=pipeline.fingerprint, imports=imports)
    every_fold = fit.data["folds"] == "all"
    # By any verdict, not the current one: a label that was corrected later still trained the Fit.
    judged_in_time = Verdict.objects.filter(
        decision=OuterRef("pk"), id__lte=fit.data["last_verdict"] or 0
    )
    rows = sample.reviews.annotate(seen=Exists(judged_in_time)).values_list(
        "decision__fold",
        "seen",
        "decision__evidence",
        "decision__vetoes",
        "decision__classification",
        *OUTCOME_COLUMNS,
    )[:CERTIFYING_WINDOW]
    kept = [row for row in rows if every_fold or not fit.labels or row[0] == Fold.CERTIFY]
    evidence, vetoes = [row[2] for row in kept], [row[3] for row in kept]
    made = [Outcome(*row[5:]) for row in kept]

    confidence = fit.calibrator.predict(evidence)
    trained = [place for place, row in enumerate(kept) if every_fold and row[1]]
    if trained and fit.fingerprint == pipeline.fingerprint:
        confidence[trained] = cross_predict(
            [evidence[place] for place in trained],
            [made[place].correct for place in trained],
            default=pipeline.default_calibrator,
            method=fit.method,
        )
    warned = vetoes
    if policy.class_sets:
        sets = ClassSets.model_validate(policy.class_sets)
        warned = [
            [*row[3], *(classify(row[4]["probabilities"], sets).warnings if row[4] else ())]
            for row in kept
        ]
    outcomes = [
        outcome._replace(confidence=value, action=action_under(policy, value, signals, found))
        for outcome, value, signals, found in zip(
            made, confidence.tolist(), evidence, warned, strict=True
        )
    ]
    scored = [
        (score, outcome.correct)
        for outcome, signals, found in zip(outcomes, evidence, vetoes, strict=True)
        if not found
        and (score := rule_score(policy.compares, outcome.confidence, signals)) is not None
    ]
    return Current(
        **dict(full_figures(outcomes, sample.source, max_ece)),
        scored="out_of_fold" if every_fold else "certify_fold" if fit.labels else "untrained",
        curve=_curve(policy, scored, len(outcomes), project.loop.confidence_level),
    )


def _curve(
    policy: Policy, scored: Sequence[tuple[float, bool]], labels: int, level: float
) -> list[ThresholdPoint]:
    """Points evenly spread over coverage, and the one where the Policy's threshold falls."""
    if not scored:
        return []
    curve = risk_coverage([score for score, _ in scored], [right for _, right in scored])
    places = set(range(len(curve.thresholds)))
    if len(places) > MAX_CURVE_POINTS:
        steps = np.linspace(0, len(scored), MAX_CURVE_POINTS)[1:]
        places = set(np.searchsorted(curve.answered, steps).tolist())
        places.add(max(0, int((curve.thresholds >= policy.flag_threshold).sum()) - 1))
    at = sorted(places)
    scale = Scale(policy.fit.calibrator, raw=policy.compares != "confidence")
    return [
        ThresholdPoint(
            threshold=threshold,
            confidence=confidence,
            coverage=answered / labels,
            answered=answered,
            errors=errors,
            error=errors / answered,
            error_bound=upper_bound(errors, answered, confidence_level=level),
        )
        for threshold, confidence, answered, errors in zip(
            curve.thresholds[at].tolist(),
            scale.confidence_at(curve.thresholds[at]).tolist(),
            curve.answered[at].tolist(),
            curve.errors[at].tolist(),
            strict=True,
        )
    ]
