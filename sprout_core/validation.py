"""Checking outside data against a Pydantic record."""

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from sprout_core.errors import InputError

Record = TypeVar("Record", bound=BaseModel)
_MAX_FIELDS = 1_000


def parse(record: type[Record], data: Any) -> Record:
    """`data` as a `record`, or an InputError that names each bad field."""
    if isinstance(data, dict) and len(data) > _MAX_FIELDS:  # Each would become an error.
        raise InputError(f"The object has {len(data):,} fields, far more than there are names.")
    try:
        return record.model_validate(data)
    except ValidationError as error:
        for problem in error.errors():
            if isinstance(cause := problem.get("ctx", {}).get("error"), InputError):
                raise cause from None
        raise InputError(explain(error)) from None


def explain(error: ValidationError) -> str:
    problems = []
    for problem in error.errors()[:5]:
        field = ".".join(str(part)[:60] for part in problem["loc"])
        message = {
            "extra_forbidden": "not a known name",
            "model_type": "expected an object",
        }.get(problem["type"], problem["msg"].removeprefix("Value error, "))
        problems.append(f"{field}: {message}" if field else message)
    return "; ".join(problems) + "."
