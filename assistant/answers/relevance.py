"""Whether a written answer addresses its question. Being true to the passages is not enough."""

from functools import cache
from importlib.resources import files
from typing import Any

from pydantic import BaseModel

from assistant.backends import choice
from assistant.claims.settings import ClaimSettings
from calibration.stats.calibrators import Logistic

FIT_FILE = files("assistant.answers") / "relevance.json"
MAX_CHARS = 1200


class RelevanceFit(BaseModel, frozen=True):
    """Made by `python -m benchmarks.written_fit`."""

    calibrator: Logistic
    provenance: dict[str, Any]


def likeness(question: str, answer: str, settings: ClaimSettings) -> dict[str, float]:
    embed = choice.embedder(settings.evidence_model, settings.precision).passage
    return {"cosine": float(embed(question) @ embed(answer[:MAX_CHARS]))}


def relevance(question: str, answer: str, settings: ClaimSettings) -> float:
    """The probability that `answer` is to this question, and not to another on the same subject."""
    return float(_load_fit().calibrator.predict([likeness(question, answer, settings)])[0])


@cache
def _load_fit() -> RelevanceFit:
    return RelevanceFit.model_validate_json(FIT_FILE.read_bytes())
