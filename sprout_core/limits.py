"""Bounds on the size of input. Each is read from the environment as `SPROUT_<NAME>`."""

from functools import cache

from pydantic import PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict

from sprout_core.errors import LimitError


class Limits(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SPROUT_", env_ignore_empty=True)

    max_question_chars: PositiveInt = 2_000
    max_item_chars: PositiveInt = 200_000
    max_request_items: PositiveInt = 1_000
    max_request_bytes: PositiveInt = 50_000_000
    max_document_bytes: PositiveInt = 100_000_000
    max_document_chars: PositiveInt = 10_000_000
    max_document_elements: PositiveInt = 2_000_000
    max_reading_bytes: PositiveInt = 800_000_000
    max_reading_seconds: PositiveInt = 300
    max_table_bytes: PositiveInt = 2_000_000_000
    max_row_chars: PositiveInt = 10_000_000
    max_unpacking_ratio: PositiveInt = 100
    max_json_depth: PositiveInt = 32
    max_json_values: PositiveInt = 2_000_000
    max_requests_per_minute: PositiveInt = 6_000


@cache
def limits() -> Limits:
    return Limits()


def check_limit(name: str, size: int, what: str) -> None:
    """Refuse `what` if its `size` is past the limit called `name`."""
    if size > getattr(limits(), name):
        raise over_limit(name, what)


def over_limit(name: str, what: str) -> LimitError:
    limit: int = getattr(limits(), name)
    return LimitError(f"{what} is over the limit of {limit:,} (SPROUT_{name.upper()}).")
