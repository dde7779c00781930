"""What the loop is told about the pipeline that gathers a project's evidence."""

from dataclasses import dataclass
from typing import Any

from calibration.stats.calibrators import Calibrator

STATED_CONFIDENCE = "stated_confidence"
DISAGREEMENT = "disagree_word_char"
DISAGREEMENT_RISE = 0.05  # Of the threshold, where the baseline's two views pick different classes.


@dataclass(frozen=True, kw_only=True)
class Pipeline:
    fingerprint: str
    default_calibrator: Calibrator
    default_provenance: dict[str, Any]
    default_fingerprint: str  # Differs from `fingerprint` if the default was made for other models.
    abstain_threshold: float = 0.5
    flag_threshold: float = 0.75
