"""Bounds on the size of input. Each is read from the environment as `SPROUT_<NAME>`."""

from functools import cache

from pydantic import PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict

from calibration.errors import LimitError


class Limits(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SPROUT_", env_ignore_empty=True)

    max_question_chars: PositiveInt = 2_000
    max_item_chars: PositiveInt = 200_000
    max_request_items: PositiveInt = 1_000
    max_request_bytes: PositiveInt = 50_000_000
    max_document_bytes: PositiveInt = 100_000_000
    max_document_chars: PositiveInt = 10_000_000
    max_table_bytes: PositiveInt = 2_000_000_000
    max_json_depth: PositiveInt = 32
    max_requests_per_minute: PositiveInt = 6_000


@cache
def limits() -> Limits:
    return Limits()


def check_limit(name: str, size: int, what: str) -> None:
    """Refuse `what` if its `size` is past the limit called `name`."""
    limit: int = getattr(limits(), name)
    if size > limit:
        raise LimitError(f"{what} is over the limit of {limit:,} (SPROUT_{name.upper()}).")
