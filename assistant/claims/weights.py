"""The shipped models of support, made by `python -m benchmarks.claims_fit`."""

from functools import cache
from typing import Any

from pydantic import BaseModel, Field

from assistant.claims.settings import WEIGHTS_FILE
from calibration.stats.calibrators import Logistic


class Weights(BaseModel, frozen=True):
    claim: Logistic = Field(description="From a claim's signals to its support.")
    answer: Logistic = Field(description="From the claims' support to the whole answer's.")
    threshold: float = Field(gt=0, lt=1, description="The least support that is `supported`.")
    provenance: dict[str, Any] = Field({}, description="Their data, method and scores.")


@cache
def load_weights() -> Weights:
    return Weights.model_validate_json(WEIGHTS_FILE.read_bytes())
