"""What an operator sets for the whole installation, through environment variables."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict


class Environment(BaseSettings):
    """Each field is read from `SPROUT_<NAME>`, unless it has a name of its own."""

    model_config = SettingsConfigDict(env_prefix="SPROUT_", env_ignore_empty=True)

    home: Path = user_data_path("sprout")
    database_url: str = Field("", validation_alias="DATABASE_URL")
    broker_url: str = Field("", validation_alias="CELERY_BROKER_URL")
    secret_key: str = ""
    debug: bool = False
    allowed_hosts: str = "localhost,127.0.0.1,[::1]"
    https: bool = False
    nightly_hour: int = Field(2, ge=0, le=23)
    sweep_seconds: float = Field(60, gt=0)
    email_host: str = "localhost"
    email_port: int = 25
    email_user: str = ""
    email_password: str = ""
    email_tls: bool = False
    email_from: str = "sprout@localhost"


def stored_secret(home: Path) -> str:
    """The installation's secret key, made on first use and readable only by its owner."""
    path = home / "secret_key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=home) as draft:
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            # Linking fails if another process got there first, so all end up with one key.
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()
