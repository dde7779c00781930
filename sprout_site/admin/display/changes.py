"""Settings and their changes under the names, and in the units, that the forms use."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from calibration.models.guarantee import percent
from sprout_core.text.wording import threshold

OBJECTIVE_TITLES = {
    "max_error": "Cap the error",
    "coverage": "Answer a set share",
    "cost": "Spend the least",
    "manual": "Set it by hand",
}
_LABELS = {
    "max_error": "Wrong answers allowed",
    "target_coverage": "Share to answer",
    "error_cost": "Cost of a wrong answer",
    "review_cost": "Cost of a review",
    "max_ece": "Max ECE",
    "pinned_fit": "Pinned Fit",
}
IN_PER_CENT = ("max_error", "target_coverage", "confidence_level")


class Difference(NamedTuple):
    name: str
    before: str
    after: str


def label_of(setting: str) -> str:
    return _LABELS.get(setting) or setting.replace("_", " ").capitalize()


def differences(
    before: Mapping[str, Any], after: Mapping[str, Any], *, hide_urls: bool = False
) -> list[Difference]:
    def show(name: str, value: Any) -> str:
        text = _in_words(name, value)
        return "hidden" if hide_urls and "://" in text else text  # A URL often holds a token.

    return [
        Difference(label_of(name), show(name, before.get(name)), show(name, after.get(name)))
        for name in {**before, **after}
        if before.get(name) != after.get(name)
    ]


def _in_words(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value in (None, "", []):
        return "none"
    if name in IN_PER_CENT:
        return percent(value)
    if name == "objective":
        return OBJECTIVE_TITLES.get(value, str(value))
    if name in ("flag_threshold", "abstain_threshold"):
        return threshold(value)
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return value if isinstance(value, str) else json.dumps(value).removesuffix(".0")
