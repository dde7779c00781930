"""What a project may change about claim checking, and a digest that shows when it has."""

import hashlib
import json
from functools import cache
from importlib.resources import files

from pydantic import BaseModel, Field

from assistant.answers.settings import PipelineSettings
from assistant.backends import Precision

# Raise it when a change to the code alters what the signals mean.
EVIDENCE_VERSION = 1
WEIGHTS_FILE = files("assistant.claims") / "weights.json"

_READER = PipelineSettings.model_fields["reader_model"]
_PRECISION = PipelineSettings.model_fields["precision"]


class ClaimSettings(BaseModel, frozen=True):
    """Models are named as on the Hugging Face hub, or by the path of a folder."""

    entailment_model: str = Field(
        "cross-encoder/nli-MiniLM2-L6-H768",
        min_length=1,
        description="Judges whether a source entails a claim: a hub name or a folder.",
    )
    reader_model: str = Field(_READER.default, min_length=1, description=_READER.description)
    precision: Precision = Field(_PRECISION.default, description=_PRECISION.description)


def claims_fingerprint(settings: ClaimSettings) -> str:
    """A digest of all that claims, their evidence and their veto depend on."""
    values = {name: getattr(settings, name) for name in ClaimSettings.model_fields}
    described = json.dumps([values, EVIDENCE_VERSION, _weights_digest()], sort_keys=True)
    return hashlib.sha256(described.encode()).hexdigest()[:16]


@cache
def _weights_digest() -> str:
    weights = json.loads(WEIGHTS_FILE.read_bytes())
    weights.pop("provenance", None)
    return hashlib.sha256(json.dumps(weights, sort_keys=True).encode()).hexdigest()
