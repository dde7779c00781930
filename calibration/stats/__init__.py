"""Calibration statistics on plain arrays. See docs/statistics.md."""

from calibration.stats.calibrators import Calibrator, Evidence, load_calibrator
from calibration.stats.fitting import fit_logistic, fit_scores
from calibration.stats.metrics import auroc, brier_score, log_loss, risk_coverage
from calibration.stats.reliability import expected_calibration_error, reliability_bins
from calibration.stats.revocation import first_alarm
from calibration.stats.selection import choose_calibrator
from calibration.stats.summary import CalibrationSummary, summarise
from calibration.stats.thresholds import Certificate, bound_at, certify_threshold

__all__ = [
    "CalibrationSummary",
    "Calibrator",
    "Certificate",
    "Evidence",
    "auroc",
    "bound_at",
    "brier_score",
    "certify_threshold",
    "choose_calibrator",
    "expected_calibration_error",
    "first_alarm",
    "fit_logistic",
    "fit_scores",
    "load_calibrator",
    "log_loss",
    "reliability_bins",
    "risk_coverage",
    "summarise",
]
