"""Calling an OpenAI-compatible chat endpoint, within bounds of time, size and tries."""

import os
from dataclasses import dataclass
from functools import cache
from time import monotonic, sleep
from typing import Any

import httpx

from assistant.backends.chat_settings import GeneratorSettings
from assistant.backends.roles import Message
from sprout_core.errors import InputError
from sprout_core.jsontext import parse_json
from sprout_core.limits import check_limit

FIRST_PAUSE = 0.5
LONGEST_PAUSE = 5.0
_MAX_REPLY_BYTES = 4_000_000
_PASSING_STATUSES = {408, 409, 425, 429}


class GeneratorError(Exception):
    """No usable reply. Callers see the message, so it holds no address, key or reply text."""

    def __init__(self, cause: str, *, passing: bool = True, pause: float = 0) -> None:
        super().__init__(cause)
        self.passing, self.pause = passing, pause


def complete(settings: GeneratorSettings, messages: list[Message], *, temperature: float) -> str:
    """The model's reply. A fault that may pass is tried again, `generator_retries` times."""
    body = {
        "model": settings.generator_model,
        "messages": messages,
        "temperature": temperature,
        "max_tokens": settings.generator_max_tokens,
        "stream": False,
    }
    for attempt in range(settings.generator_retries):
        try:
            return _request(settings, body)
        except GeneratorError as error:
            if not error.passing:
                raise
            sleep(min(max(error.pause, FIRST_PAUSE * 2**attempt), LONGEST_PAUSE))
    return _request(settings, body)


@dataclass(frozen=True)
class ChatGenerator:
    settings: GeneratorSettings

    def complete(self, messages: list[Message], *, temperature: float) -> str:
        return complete(self.settings, messages, temperature=temperature)


@cache
def _client() -> httpx.Client:
    return httpx.Client()  # It follows no redirects, so the key goes nowhere else.


def _request(settings: GeneratorSettings, body: dict[str, Any]) -> str:
    url = settings.generator_url.rstrip("/").removesuffix("/chat/completions")
    key = os.environ.get(settings.generator_key_env, "").strip()
    deadline = monotonic() + settings.generator_timeout
    try:
        with _client().stream(
            "POST",
            f"{url}/chat/completions",
            json=body,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=settings.generator_timeout,
        ) as response:
            _check_status(response)
            reply = bytearray()
            for chunk in response.iter_bytes():
                reply += chunk
                if monotonic() > deadline:  # httpx times each read, so a trickle never ends.
                    raise GeneratorError("it timed out")
                if len(reply) > _MAX_REPLY_BYTES:
                    raise GeneratorError("its reply was too large")
    except httpx.TimeoutException:
        raise GeneratorError("it timed out") from None
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError):
        raise GeneratorError("it could not be reached") from None
    return _content(bytes(reply))


def _check_status(response: httpx.Response) -> None:
    status = response.status_code
    if status != 200:
        pause = response.headers.get("Retry-After", "")
        raise GeneratorError(
            f"it answered HTTP {status}",
            passing=status in _PASSING_STATUSES or status >= 500,
            pause=float(pause) if pause.isdecimal() else 0,
        )


def _content(reply: bytes) -> str:
    try:
        text: str = parse_json(reply.decode())["choices"][0]["message"]["content"]
        text = text.rpartition("</think>")[2].strip()  # Reasoning models think aloud first.
        check_limit("max_item_chars", len(text), "The reply")
    except (InputError, UnicodeDecodeError, LookupError, TypeError, AttributeError):
        raise GeneratorError("its reply was malformed") from None
    if not text or text.startswith("<think>"):
        raise GeneratorError("its reply held no answer")
    return text
