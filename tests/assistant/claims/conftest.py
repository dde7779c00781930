import zlib

import numpy as np
import pytest

from assistant.backends import choice
from assistant.backends.roles import Inference, Marked
from sprout_core.text.terms import search_terms


class FixedModels:
    """Plays every role, and says the same of every claim."""

    def __init__(self):
        self.inference, self.read = Inference(0.98, 0.01), []

    def infer(self, premise, hypothesis):
        self.read.append((premise, hypothesis))
        return self.inference

    def mark(self, question, text, sentences):
        return [Marked(0, 5, 0.0)]

    def passage(self, text):
        vector = np.full(64, 1e-3)
        vector[[zlib.crc32(term.encode()) % 64 for term in search_terms(text)]] = 1
        return vector / np.linalg.norm(vector)


@pytest.fixture
def models(monkeypatch):
    fixed = FixedModels()
    for role in ("entailer", "reader", "embedder"):
        monkeypatch.setattr(choice, role, lambda *model: fixed)
    return fixed
