"""What one check found."""

from typing import Literal

from pydantic import Field

from sprout_core.schemas import Schema


class Result(Schema):
    check: str = ""
    status: Literal["ok", "warning", "fault", "skipped"]
    found: str
    advice: str | None = Field(None, description="What to do about a warning or a fault.")


def ok(found: str) -> Result:
    return Result(status="ok", found=found)


def warning(found: str, advice: str) -> Result:
    return Result(status="warning", found=found, advice=advice)


def fault(found: str, advice: str) -> Result:
    return Result(status="fault", found=found, advice=advice)


def cause_of(error: BaseException) -> str:
    """Its first line, as a sentence."""
    line = str(error).strip().partition("\n")[0] or type(error).__name__
    return line.rstrip(".") + "."
