"""The labelled answers that claim checking is fitted and scored on, and a cache of model calls."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from assistant.claims.judges import Inference, ModelJudge, Reply
from assistant.claims.settings import ClaimSettings
from benchmarks.common import CACHE, dataset, read_jsonl

DEFAULTS = ClaimSettings()


@dataclass(frozen=True)
class Example:
    set: str
    source_id: str
    question: str
    sources: list[str]
    answer: str
    supported: bool
    spans: list[list[int]] | None = None  # The unsupported parts, where they were marked.


def public_examples() -> list[Example]:
    """Each set in a fixed random order, so that its first rows are a fair sample."""
    return [
        Example(
            set=f"{name} {row['task']}" if name == "ragtruth" else name,
            source_id=f"{name} {row['source_id']}",
            question=row["question"],
            sources=row["sources"],
            answer=row["answer"],
            supported=not row["unsupported"],
            spans=row.get("spans"),
        )
        for name in ("ragtruth", "begin_wow", "qags")
        for row in sorted(read_jsonl(dataset(name) / "answers.jsonl"), key=_shuffled)
    ]


class CachedJudge:
    """Keeps each model call on disk by its input, so an interrupted run resumes."""

    def __init__(self) -> None:
        self.judge = ModelJudge(DEFAULTS)
        self.path = CACHE / f"claims-{_digest(DEFAULTS.model_dump())}.jsonl"
        CACHE.mkdir(exist_ok=True)
        lines = self.path.read_text().splitlines() if self.path.exists() else []
        self.known = dict(json.loads(line) for line in lines if line.endswith("]]"))

    def infer(self, premise: str, hypothesis: str) -> Inference:
        return Inference(*self._call(self.judge.infer, premise, hypothesis))

    def ask(self, question: str, context: str) -> Reply:
        return Reply(*self._call(self.judge.ask, question, context))

    def _call(self, method: Callable[[str, str], Any], first: str, second: str) -> Any:
        key = _digest([method.__name__, first, second])
        if key not in self.known:
            self.known[key] = method(first, second)
            with self.path.open("a") as cache:
                cache.write(json.dumps([key, self.known[key]]) + "\n")
        return self.known[key]


def _shuffled(row: dict[str, Any]) -> str:
    return _digest(row["id"])


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
