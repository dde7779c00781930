"""What an operator sets for the whole installation, through environment variables."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Literal

from platformdirs import user_data_path
from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict


class Environment(BaseSettings):
    """Each field is read from `SPROUT_<NAME>`, unless it has a name of its own."""

    model_config = SettingsConfigDict(env_prefix="SPROUT_", env_ignore_empty=True)

    home: Path = user_data_path("sprout")
    database_url: str = Field("", validation_alias="DATABASE_URL")
    broker_url: str = Field("", validation_alias="CELERY_BROKER_URL")
    pool_size: int = Field(8, ge=1)
    secret_key: str = ""
    metrics_token: str = ""
    log_format: Literal["json", "text"] | None = None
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


def private_folder(path: Path) -> Path:
    """Made only when something is to be kept in it, which with servers nothing is."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def stored_secret(home: Path) -> str:
    """The installation's secret key, made on first use and readable only by its owner."""
    path = private_folder(home) / "secret_key"
    if not path.exists():
        with tempfile.NamedTemporaryFile("w", dir=home) as draft:
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            # Linking fails if another process got there first, so all end up with one key.
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()
