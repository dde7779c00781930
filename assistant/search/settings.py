"""The settings that stored passages depend on, and a digest that shows when they have changed."""

import hashlib
import json
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from assistant.backends import Precision, choice
from assistant.backends.roles import Embedder
from sprout_core.schemas import Schema
from sprout_core.text.terms import search_terms

SMALL_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
# Raise a style's when a change to the code alters its stored passages.
INDEX_VERSIONS = {"short": 1, "whole": 2}

AnswerStyle = Literal["whole", "short"]
LanguageCode = Annotated[str, StringConstraints(pattern=r"^[a-z]{2,3}$")]


class IndexSettings(Schema, frozen=True):
    """Models are named as on the Hugging Face hub, or by the path of a folder."""

    answer_style: AnswerStyle = Field(
        "whole",
        description="`whole` quotes all that answers; `short` gives a few words. "
        "It chooses the models and depths that you have not set.",
    )
    languages: list[LanguageCode] = Field(
        ["en"],
        min_length=1,
        description="Those of your documents and questions, as ISO 639 codes. "
        "For `whole` answers, any but `en` chooses multilingual models.",
    )
    embedding_model: str = Field(
        "sentence-transformers/all-mpnet-base-v2",
        min_length=1,
        description="Turns passages and questions into vectors: a hub name or a folder.",
    )
    plain_embedding: bool = Field(
        False, description="Leave out the embedding model's own prefixes and dense layers."
    )
    precision: Precision = Field("int8", description="int8 is faster; float32 is as published.")
    passage_words: int = Field(
        110, ge=20, le=300, description="The size in words that passages are cut to."
    )

    @property
    def embeds_plainly(self) -> bool:
        short = self.answer_style == "short"
        return self.plain_embedding or (short and self.embedding_model == SMALL_EMBEDDER)

    @property
    def stemming(self) -> str:
        """The language whose stems are searched. Questions and passages must share it."""
        others = set(self.languages) - {"en"}
        return others.pop() if self.answer_style == "whole" and len(others) == 1 else "en"

    def embedder(self) -> Embedder:
        return choice.embedder(self.embedding_model, self.precision, plain=self.embeds_plainly)

    def terms(self, text: str, *, joined: bool = True) -> list[str]:
        return search_terms(text, joined=joined, language=self.stemming)


def index_key(settings: IndexSettings) -> str:
    """A digest of all that stored passages and their vectors depend on."""
    return digest(index_values(settings), INDEX_VERSIONS[settings.answer_style])


def index_values(settings: IndexSettings) -> dict[str, Any]:
    """What format version 1 took for granted is left out, so that its digests still match."""
    values = settings.model_dump(include={"embedding_model", "precision", "passage_words"})
    if not settings.embeds_plainly:
        values["recipe"] = True
    if settings.stemming != "en":
        values["stemming"] = settings.stemming
    return values


def digest(values: Mapping[str, Any], *versions: int) -> str:
    return hashlib.sha256(json.dumps([values, versions], sort_keys=True).encode()).hexdigest()[:16]
