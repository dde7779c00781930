"""Does a reasoning trace back its answer? No model is loaded. See docs/reasoning.md."""

from confessions.scores import Alignment
from confessions.traces.alignment import score_trace
from confessions.traces.answers import same_answer

__all__ = ["Alignment", "same_answer", "score_trace"]
