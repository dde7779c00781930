"""The language models that the judge is handed."""

from functools import lru_cache

from assistant.answers.settings import PipelineSettings
from assistant.backends import tasks
from assistant.backends.encoder import Floats, load_encoder
from assistant.claims.judges import ModelJudge
from assistant.claims.settings import ClaimSettings
from confessions.truthfulqa.signals import Models

# The judge's weights were fitted to the default models, so a project's own play no part.
JUDGE_MODELS = {
    "embedding": PipelineSettings().embedding_model,
    "entailment": ClaimSettings().entailment_model,
    "precision": ClaimSettings().precision,
}


def judge_models() -> Models:
    """Each model loads when it is first needed."""
    settings = PipelineSettings()

    @lru_cache(maxsize=16_384)
    def embed(text: str) -> Floats:
        encoder = load_encoder(settings.embedding_model, "embedding", settings.precision)
        return tasks.embed(encoder, text)

    return Models(embed=embed, infer=ModelJudge(ClaimSettings()).infer)
