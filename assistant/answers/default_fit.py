"""The Fit that a project starts with, made by `python -m benchmarks.answering_fit`."""

from functools import cache
from importlib.resources import files
from typing import Any

from pydantic import BaseModel, Field

from calibration.stats.calibrators import Calibrator

FILE_NAME = "default_fit.json"


class DefaultFit(BaseModel, frozen=True):
    calibrator: Calibrator
    fingerprint: str = Field(description="The `answering_fingerprint` that it was made with.")
    provenance: dict[str, Any] = Field(description="Its data, method and scores.")


@cache
def load_default_fit() -> DefaultFit:
    return DefaultFit.model_validate_json((files("assistant.answers") / FILE_NAME).read_bytes())
