"""What a project may change about the pipeline, and digests that show when it has."""

import hashlib
import json
from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from assistant.backends import Precision

# Raise these when a change to the code alters stored passages, or what evidence means.
INDEX_VERSION = 1
EVIDENCE_VERSION = 2

LanguageCode = Annotated[str, StringConstraints(pattern=r"^[a-z]{2,3}$")]


class PipelineSettings(BaseModel, frozen=True):
    """Models are named as on the Hugging Face hub, or by the path of a folder."""

    embedding_model: str = Field(
        "sentence-transformers/all-MiniLM-L6-v2",
        min_length=1,
        description="Turns passages and questions into vectors: a hub name or a folder.",
    )
    reranker_model: str = Field(
        "cross-encoder/ms-marco-MiniLM-L6-v2",
        min_length=1,
        description="Scores a passage against a question: a hub name or a folder.",
    )
    reader_model: str = Field(
        "deepset/tinyroberta-squad2",
        min_length=1,
        description="Finds the answer in a passage: a hub name or a folder.",
    )
    precision: Precision = Field("int8", description="int8 is faster; float32 is as published.")
    passage_words: int = Field(150, ge=20, le=300, description="The most words in a passage.")
    keyword_weight: float = Field(
        0.7, ge=0, le=10, description="The weight of BM25 in the search, where cosine has 1."
    )
    rerank_depth: int = Field(5, ge=1, le=50, description="The most passages reranked.")
    read_depth: int = Field(2, ge=1, le=10, description="The most passages read for the draft.")
    languages: list[LanguageCode] = Field(
        ["en"], min_length=1, description="The languages that the models cover, as ISO 639 codes."
    )
    veto_uncovered_language: bool = Field(
        True, description="Flag a draft whose question or source is in another language."
    )
    veto_conflicting_sources: bool = Field(
        True, description="Flag a draft when another passage gives a different answer."
    )


def index_key(settings: PipelineSettings) -> str:
    """A digest of all that stored passages and their vectors depend on."""
    return _digest(settings, {"embedding_model", "precision", "passage_words"}, INDEX_VERSION)


def answering_fingerprint(settings: PipelineSettings) -> str:
    """A digest of all that a draft, its evidence and its vetoes depend on."""
    return _digest(settings, set(PipelineSettings.model_fields), INDEX_VERSION, EVIDENCE_VERSION)


def _digest(settings: PipelineSettings, names: set[str], *versions: int) -> str:
    values = {name: getattr(settings, name) for name in names}
    if "languages" in values:
        values["languages"] = sorted(set(values["languages"]))
    return hashlib.sha256(json.dumps([values, versions], sort_keys=True).encode()).hexdigest()[:16]
