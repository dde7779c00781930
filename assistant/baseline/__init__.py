"""A text classifier that trains in seconds and is stored without pickle. See docs/cards.md."""

from assistant.baseline.model import Baseline, Prediction
from assistant.baseline.training import train_baseline

__all__ = ["Baseline", "Prediction", "train_baseline"]
