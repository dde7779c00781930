"""When a project raises alerts, and where they go."""

from email.errors import HeaderParseError
from email.headerregistry import Address
from typing import Annotated

from pydantic import AfterValidator, ConfigDict, Field, HttpUrl

from sprout_core.schemas import Schema


def _mailbox(text: str) -> str:
    try:
        address = Address(addr_spec=text)
    except (ValueError, IndexError, AttributeError, HeaderParseError):
        address = None
    if address is None or address.addr_spec != text or not (text.isascii() and text.isprintable()):
        raise ValueError("expected one plain address, such as name@example.com")
    return text


class AlertSettings(Schema):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    max_ece: float = Field(
        0.15, gt=0, le=1, description="Alert when the ECE is above this, beyond noise."
    )
    max_backlog: int = Field(
        200, ge=0, description="Alert when more items than this wait for their first review."
    )
    alert_emails: list[Annotated[str, Field(max_length=254), AfterValidator(_mailbox)]] = Field(
        [], max_length=20, description="Who gets alerts by e-mail."
    )
    alert_webhook: HttpUrl | None = Field(None, description="Where signed alerts are posted.")
