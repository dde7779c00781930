"""The count of live decisions that `/metrics` shows."""

from collections import Counter
from collections.abc import Sequence

import prometheus_client

from calibration.models import Decision

DECISIONS = prometheus_client.Counter("sprout_decisions", "Live decisions.", ["project", "action"])


def count_decisions(project: str, decisions: Sequence[Decision]) -> None:
    for action, count in Counter(decision.action for decision in decisions).items():
        DECISIONS.labels(project, action).inc(count)
