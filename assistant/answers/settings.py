"""What a project may change about answering, and a digest that shows when it has."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from assistant.search.settings import (
    INDEX_VERSIONS,
    SMALL_EMBEDDER,
    IndexSettings,
    digest,
    index_values,
)

# Raise a style's when a change to the code alters what its evidence means.
EVIDENCE_VERSIONS = {"short": 2, "whole": 3}

Preset = Literal["whole", "multilingual", "short", "early_exit"]
# What each makes of the settings that are not set. Each has a default Fit of its own.
PRESETS: dict[Preset, dict[str, Any]] = {
    "whole": {},
    "multilingual": {
        "embedding_model": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "reranker_model": "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
        "keyword_weight": 0.7,
        "rerank_depth": 5,
    },
    "short": {
        "embedding_model": SMALL_EMBEDDER,
        "passage_words": 150,
        "keyword_weight": 0.7,
        "rerank_depth": 5,
    },
}
PRESETS["early_exit"] = PRESETS["short"]


class PipelineSettings(IndexSettings, frozen=True):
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
    keyword_weight: float = Field(
        0.35, ge=0, le=10, description="The weight of BM25 in the search, where cosine has 1."
    )
    rerank_depth: int = Field(8, ge=1, le=50, description="The most passages reranked.")
    read_depth: int = Field(2, ge=1, le=10, description="The most passages read for the draft.")
    early_exit: bool = Field(
        True, description="In `short`, stop reranking and reading once a passage is convincing."
    )
    veto_uncovered_language: bool = Field(
        True, description="Flag a draft whose question or source is in another language."
    )
    veto_conflicting_sources: bool = Field(
        True, description="Flag a draft when another passage gives a different answer."
    )

    @model_validator(mode="after")
    def _apply_preset(self) -> Self:
        # Not by assignment: they must stay unset, to follow a later change of style or language.
        for name in PRESETS[self.preset].keys() - self.model_fields_set:
            self.__dict__[name] = PRESETS[self.preset][name]
        return self

    @property
    def preset(self) -> Preset:
        if self.answer_style == "short":
            return "early_exit" if self.early_exit else "short"
        return "whole" if set(self.languages) == {"en"} else "multilingual"

    @property
    def has_reader(self) -> bool:
        """The default reader knows only English."""
        default = PipelineSettings.model_fields["reader_model"].default
        return self.preset != "multilingual" or self.reader_model != default


def answering_fingerprint(settings: PipelineSettings) -> str:
    """A digest of all that a draft, its evidence and its vetoes depend on."""
    own = PipelineSettings.model_fields.keys() - IndexSettings.model_fields.keys()
    if settings.preset != "early_exit":
        own.remove("early_exit")
    values = index_values(settings) | settings.model_dump(include=own)
    values["languages"] = sorted(set(settings.languages))
    style = settings.answer_style
    return digest(values, INDEX_VERSIONS[style], EVIDENCE_VERSIONS[style])
