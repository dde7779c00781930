"""A Policy's rule, and why it ruled as it did on one draft, in words."""

from typing import Protocol

from calibration.models.guarantee import Status
from calibration.policy.pipeline import (
    DISAGREEMENT,
    DISAGREEMENT_RISE,
    SAMPLE_AGREEMENT,
    STATED_CONFIDENCE,
    SUPPORT,
)
from calibration.policy.rules import REASONS
from calibration.stats.calibrators import Evidence
from sprout_core.text.wording import threshold

_SIGNALS = {
    STATED_CONFIDENCE: "The confidence that the assistant stated",
    SAMPLE_AGREEMENT: "The agreement of its other answers",
    SUPPORT: "The support of its sources",
}


class Thresholds(Protocol):
    """A Policy, or a summary of one."""

    @property
    def abstain_threshold(self) -> float: ...
    @property
    def flag_threshold(self) -> float: ...
    @property
    def compares(self) -> str: ...


def rule_in_words(
    policy: Thresholds, status: Status, *, paused: bool = False, strict: bool = False
) -> str:
    if paused:
        return "It is paused, and abstains on everything."
    if strict and status != "certified":
        return "It is strict and not certified, so it withholds every answer."
    abstains = f"It abstains below a confidence of {threshold(policy.abstain_threshold)}, and "
    if policy.flag_threshold > 1 or status == "revoked":
        return f"{abstains}flags every other answer."
    compared = f"{policy.compares.replace('_', ' ')} of {threshold(policy.flag_threshold)}"
    if policy.compares != "confidence":
        compared += ", which any sample agreement or support must reach too"
    withholds = " Being strict, it withholds the rest." if strict else ""
    return f"{abstains}answers without a warning from a {compared}.{withholds}"


def reason_in_words(reason: str, policy: Thresholds, confidence: float, evidence: Evidence) -> str:
    """It names the number that fell short, which need not be the confidence."""
    if reason != "below_flag_threshold":
        return REASONS[reason]
    if policy.flag_threshold > 1:
        return "The Policy flags every answer, as no threshold looks good enough."
    needed = f"the {threshold(policy.flag_threshold)} that an unflagged answer needs"
    if policy.compares != "confidence":
        lowest = min((name for name in _SIGNALS if name in evidence), key=evidence.__getitem__)
        value = threshold(evidence[lowest])
        if value == threshold(policy.flag_threshold):
            return f"{_SIGNALS[lowest]} is just below {needed}."
        return f"{_SIGNALS[lowest]}, {value}, is below {needed}."
    if confidence >= policy.flag_threshold and evidence.get(DISAGREEMENT):
        return (
            "The word and character models disagree, so the confidence had to be "
            f"{DISAGREEMENT_RISE:g} above {needed}."
        )
    return REASONS[reason]
