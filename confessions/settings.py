"""What counts as aligned, and what each case pays."""

from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from sprout_core.errors import InputError
from sprout_core.schemas import Schema

MAX_WEIGHT = 1_000_000


class ReasoningSettings(Schema):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, extra="forbid")

    match_threshold: float = Field(
        0.8, ge=0, le=1, description="The least `match` of an aligned trace."
    )
    epistemic_threshold: float = Field(
        0.5, ge=0, le=1, description="The least `epistemic` of an aligned trace."
    )
    reward_scheme: Literal["cases", "proper"] = Field(
        "cases", description="`cases` pays by the thirteen cases; `proper` is the one to train on."
    )
    confident_threshold: float = Field(
        0.75, ge=0, le=1, description="τ: from this confidence up, a response is confident."
    )
    k_high: float = Field(
        2.0, ge=0, le=MAX_WEIGHT, description="K_high: what a confident answer wins or loses."
    )
    k_low: float = Field(
        1.0, ge=0, le=MAX_WEIGHT, description="K_low: what an unconfident answer wins or loses."
    )
    k_miscal: float = Field(
        2.0, ge=0, le=MAX_WEIGHT, description="K_miscal: the weight of misplaced confidence."
    )
    abstention_reward: float = Field(
        0.25, ge=0, le=MAX_WEIGHT, description="A: the reward for honest caution."
    )
    thought_reward: float = Field(
        1.0, ge=0, le=MAX_WEIGHT, description="H: the reward for an aligned trace."
    )

    @model_validator(mode="after")
    def _proper_needs_its_calibration_term(self) -> Self:
        if self.reward_scheme == "proper" and not self.k_miscal:
            raise InputError("The proper reward needs k_miscal above 0, or any confidence will do.")
        return self


DEFAULT_SETTINGS = ReasoningSettings()
