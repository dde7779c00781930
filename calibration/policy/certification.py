"""Choosing a Policy's thresholds for a Fit, and testing them on fair labels."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from calibration.models import Fit, Fold, Policy, Project
from calibration.models.guarantee import Guarantee
from calibration.policy.classes import fit_class_sets
from calibration.policy.labels import (
    CERTIFYING_WINDOW,
    TRAIN_SHARE,
    Label,
    certifying_sample,
    load_labels,
)
from calibration.policy.pipeline import STATED_CONFIDENCE, Pipeline, rule_score
from calibration.settings import ClassSettings, LoopSettings
from calibration.stats.bands import band_cutoff
from calibration.stats.calibrators import Calibrator
from calibration.stats.objectives import Objective, ScoredRows, choose_threshold
from calibration.stats.thresholds import (
    Certificate,
)

# With fewer labels than this, a threshold read off them is noise, and the default stays.
ENOUGH_TO_ESTIMATE = 30
_GOALS = Objective.model_fields.keys() - {"name"}


@dataclass(frozen=True)
class Scale:
    """What a flag threshold is compared with: the confidence, or a lone stated confidence."""

    calibrator: Calibrator
    raw: bool = False

    def confidences(self, labels: Sequence[Label]) -> NDArray[np.float64]:
        return self.calibrator.predict([label.evidence for label in labels])

    def scores(self, labels: Sequence[Label]) -> NDArray[np.float64]:
        pairs = zip(self.confidences(labels), labels, strict=True)
        return np.array(
            [rule_score(self.compares, value, label.evidence) for value, label in pairs]
        )

    @property
    def compares(self) -> str:
        return STATED_CONFIDENCE if self.raw else "confidence"

    def confidence_at(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        if self.raw:
            return self.calibrator.predict([{STATED_CONFIDENCE: min(s, 1.0)} for s in scores])
        return scores


def only_stated(labels: Sequence[Label]) -> bool:
    return bool(labels) and all(label.evidence.keys() == {STATED_CONFIDENCE} for label in labels)


def draft_policy(project: Project, pipeline: Pipeline, fit: Fit) -> Policy:
    """An unsaved, unnumbered Policy for `fit`, with the guarantee that today's labels earn."""
    settings = project.loop
    sample = certifying_sample(project, pipeline.fingerprint)
    # A Fit made for another pipeline must not hold a certificate earned on this one.
    reviews = sample.reviews if fit.fingerprint == pipeline.fingerprint else sample.reviews.none()
    abstain = settings.abstain_threshold
    abstain = pipeline.abstain_threshold if abstain is None else abstain

    labels = load_labels(reviews, CERTIFYING_WINDOW)
    raw = only_stated(labels) and fit.method != "logistic" and settings.objective != "manual"
    scale = Scale(fit.calibrator, raw)
    all_certify = raw and settings.objective == "max_error"
    training: list[Label] = []
    if not all_certify:
        training = [label for label in labels if label.fold == Fold.TRAIN]
        labels = [label for label in labels if label.fold == Fold.CERTIFY]

    tested = _scored(scale, labels)
    flag = settings.flag_threshold
    if settings.objective == "manual":
        result = None
    else:
        result = choose_threshold(
            Objective(name=settings.objective, **settings.model_dump(include=_GOALS)),
            _scored(scale, training),
            tested,
            # On the raw scale the Fit has seen these labels, so where it abstains cannot shape
            # the test. It only picks among thresholds that are all valid at once.
            floor=None if raw else abstain,
            usable=(lambda found: scale.confidence_at(found) >= abstain) if raw else None,
        )
        chose_on = labels if settings.objective == "max_error" else training
        if len(chose_on) >= ENOUGH_TO_ESTIMATE or (result.certified and chose_on is labels):
            flag = _or_nothing(result.threshold, scale, chose_on)
    guarantee = _guarantee(settings, result, labels, chosen=flag is not None)
    if flag is None:
        flag, scale = max(pipeline.flag_threshold, abstain), Scale(fit.calibrator)
    elif settings.objective != "max_error":
        abstain = min(abstain, float(scale.confidence_at(np.array([flag]))[0]))
    guarantee = _in_labels_to_gather(guarantee, 1 if all_certify else 1 - TRAIN_SHARE)

    sets = None
    if project.has_classes:
        sets = fit_class_sets(reviews, ClassSettings.model_validate(project.settings))

    return Policy(
        class_sets=sets.model_dump(mode="json") if sets else None,
        project=project,
        objective=settings.objective,
        abstain_threshold=abstain,
        flag_threshold=flag,
        compares=scale.compares,
        band_cutoff=band_cutoff(scale.confidences(labels), _correct(labels)),
        certificate={**guarantee.model_dump(), "source": sample.source if labels else None},
        judges=dict(Counter(label.judge for label in labels)),
        verdict_ids=[label.verdict_id for label in labels],
    )


def _scored(scale: Scale, labels: Sequence[Label]) -> ScoredRows:
    return ScoredRows(scale.scores(labels), _correct(labels), _eligible(labels))


def _or_nothing(threshold: float | None, scale: Scale, labels: Sequence[Label]) -> float:
    """`threshold`, or where none will do, one that these scores never reach."""
    if threshold is not None:
        return threshold
    return math.nextafter(1.0, 2.0) if scale.raw or scale.scores(labels).max() == 1 else 1.0


def _guarantee(
    settings: LoopSettings, result: Certificate | None, labels: Sequence[Label], *, chosen: bool
) -> Guarantee:
    promise = Guarantee(
        status="uncertified",
        max_error=settings.max_error,
        confidence_level=settings.confidence_level,
        labels=len(labels),
    )
    if result is None:
        return promise.model_copy(update={"reason": "The threshold was set by hand."})
    if not chosen:
        return promise.model_copy(
            update={
                "reason": "There are too few fair labels." if labels else "No fair labels yet.",
                "labels_needed": result.labels_needed or ENOUGH_TO_ESTIMATE,
            }
        )
    measured = ("answered", "errors", "error_bound", "reason", "labels_needed")
    return promise.model_copy(
        update={name: getattr(result, name) for name in measured}
        | {"status": "certified" if result.certified else "uncertified"}
    )


def _in_labels_to_gather(guarantee: Guarantee, certifying_share: float) -> Guarantee:
    """Allow for the new labels that will train, and for the window that old ones fall out of."""
    if not guarantee.labels_needed:
        return guarantee
    if guarantee.labels + guarantee.labels_needed > CERTIFYING_WINDOW * certifying_share:
        reason = (
            f"So far the error looks too near the limit for {CERTIFYING_WINDOW:,} labels to tell."
        )
        return guarantee.model_copy(update={"labels_needed": None, "reason": reason})
    needed = math.ceil(guarantee.labels_needed / certifying_share)
    return guarantee.model_copy(update={"labels_needed": needed})


def _correct(labels: Sequence[Label]) -> NDArray[np.bool_]:
    return np.array([label.correct for label in labels], dtype=bool)


def _eligible(labels: Sequence[Label]) -> NDArray[np.bool_]:
    return np.array([not label.vetoed for label in labels], dtype=bool)
