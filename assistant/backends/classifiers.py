"""What encoders are asked to do: embed a text, score a pair, and mark answers."""

from dataclasses import dataclass

import numpy as np

from assistant.backends.encoder import Encoder, Floats
from sprout_core.errors import UnavailableError

WINDOW_OVERLAP = 96
POOLING = ("pooling_mode_mean_tokens", "pooling_mode_cls_token")


@dataclass(frozen=True)
class SpanLogits:
    """The reader's scores for each token of a window, and for "the answer is not here"."""

    offsets: list[tuple[int, int]]
    starts: Floats
    ends: Floats
    no_answer: float


def embed(encoder: Encoder, text: str) -> Floats:
    """A unit vector for all of `text`, however many windows it takes."""
    modes = [mode for mode, on in encoder.pooling.items() if on is True and "_mode_" in mode]
    if len(modes) > 1 or not set(modes) <= set(POOLING):
        raise UnavailableError(f"{encoder.name} pools by {modes}; Sprout covers one of {POOLING}.")
    total = np.zeros(1, dtype=np.float32)
    for window in encoder.windows(text):
        (hidden,) = encoder.run(window)
        pooled = hidden[0] if "pooling_mode_cls_token" in modes else hidden.mean(axis=0)
        total = total + pooled * len(hidden)
    return np.asarray(total / np.linalg.norm(total), dtype=np.float32)


def classify(encoder: Encoder, first: str, second: str) -> Floats:
    """Logits, in the order of `labels`, with a row for each window over `second`."""
    windows = encoder.windows(second, after=first, overlap=WINDOW_OVERLAP)
    return np.stack([encoder.run(window)[0] for window in windows])


def labels(encoder: Encoder) -> list[str]:
    names = encoder.config.get("id2label", {})
    return [names[number] for number in sorted(names, key=int)]


def relevance(encoder: Encoder, question: str, text: str) -> float:
    """A reranker's logit for the part of `text` that suits `question` best."""
    logits = classify(encoder, question, text)
    if logits.shape[1] != 1:
        raise UnavailableError(
            f"{encoder.name} cannot rerank: it gives {logits.shape[1]} scores, not one."
        )
    return float(logits.max())


def span_logits(encoder: Encoder, question: str, text: str) -> list[SpanLogits]:
    found = []
    for window in encoder.windows(text, after=question, overlap=WINDOW_OVERLAP):
        starts, ends = encoder.run(window)
        body = slice(window.first, window.first + len(window.offsets))
        no_answer = float(starts[0] + ends[0])
        found.append(SpanLogits(window.offsets, starts[body], ends[body], no_answer))
    return found
