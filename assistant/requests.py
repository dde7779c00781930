"""What callers send to `ask` and `gate`, over HTTP or in a file."""

import json
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from calibration.decoding import clean
from calibration.errors import InputError
from calibration.limits import check_limit

MAX_TAG_CHARS = 200

Text = Annotated[str, AfterValidator(clean)]
Name = Annotated[str, Field(max_length=200), AfterValidator(clean)]
TagValue = Annotated[
    str,
    Field(max_length=MAX_TAG_CHARS),
    BeforeValidator(lambda value: json.dumps(value) if isinstance(value, bool) else value),
    AfterValidator(clean),
]


class Request(BaseModel):
    """What any request may carry. A field that is null counts as left out."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )

    language: str = Field(
        "", pattern=r"^([a-z]{2,3}(-[a-z0-9]{1,8}){0,3})?$", description="Such as `en` or `es-MX`."
    )
    tags: dict[Name, TagValue] = Field(
        {}, max_length=100, description="Slices for reports. Keep personal data out of them."
    )
    subject: Name = Field("", description="Whose data this is.")
    external_id: Name = Field("", description="Your own id for it.")

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {
            name: clean(value) if isinstance(value, str) else value
            for name, value in data.items()
            if value is not None
        }

    @field_validator("language", mode="before")
    @classmethod
    def _fold_language(cls, value: Any) -> Any:
        return value.strip().lower().replace("_", "-") if isinstance(value, str) else value


class AskRequest(Request):
    question: str

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_limit("max_question_chars", len(self.question), "The question's length")
        if not self.question.strip():
            raise InputError("The question is empty.")
        return self


class LoggedAnswer(Request):
    """An outside assistant's answer, as a past log has it: perhaps only its confidence."""

    question: str = ""
    answer: str | None = None
    confidence: float | None = Field(
        None, ge=0, le=1, strict=True, description="The confidence that the assistant stated."
    )
    samples: list[Text] = Field(
        [], max_length=1000, description="Other answers that it gave to the same question."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_limit("max_question_chars", len(self.question), "The question's length")
        check_limit("max_item_chars", len(self.answer or ""), "The answer's length")
        check_limit("max_item_chars", sum(map(len, self.samples)), "The samples' length")
        if self.samples and self.answer is None:
            raise InputError("There are samples, but no answer to compare them with.")
        if self.confidence is None and not self.samples:
            raise InputError("The item has no evidence: give a confidence or samples.")
        return self


class GateItem(LoggedAnswer):
    """An outside assistant's answer, with at least one kind of evidence."""

    answer: str = Field(description="An empty answer declines.")


def short_tags(tags: dict[str, str]) -> dict[str, str]:
    """A file's spare columns, less the cells of running text, which make no slice."""
    return {name: value for name, value in tags.items() if len(value) <= MAX_TAG_CHARS}
