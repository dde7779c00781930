"""A Kombu transport that keeps each message in a file: the broker of one machine.

Kombu's own writes a message in place, so a full disk or a crash leaves part of one, and that ends
every worker that starts. Here a message appears whole or not at all.
"""

import logging
import time
import uuid
from pathlib import Path
from queue import Empty
from typing import Any

from kombu.transport import virtual
from kombu.utils.json import dumps, loads

logger = logging.getLogger(__name__)


class Channel(virtual.Channel):
    @property
    def folder(self) -> Path:
        client: Any = self.connection.client
        return Path(client.transport_options["folder"])

    def _messages(self, queue: str) -> list[Path]:
        return sorted(self.folder.glob(f"*.{queue}.msg"))

    def _put(self, queue: str, message: dict[str, Any], **_: Any) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = self.folder / f"{time.time_ns()}_{uuid.uuid4()}.part"
        try:
            draft.write_text(dumps(message), encoding="utf-8")
            draft.rename(draft.with_suffix(f".{queue}.msg"))
        finally:
            draft.unlink(missing_ok=True)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for path in self._messages(queue):
            try:
                content = path.read_bytes()
                path.unlink()  # Of workers that read it together, one succeeds in this.
                return loads(content)
            except FileNotFoundError:
                continue
            except ValueError:  # Its work is a row in the database, which a sweep finds.
                logger.warning("Dropped the broker's message %s, which was damaged.", path.name)
        raise Empty

    def _size(self, queue: str) -> int:
        return len(self._messages(queue))

    def _purge(self, queue: str) -> int:
        messages = self._messages(queue)
        for path in messages:
            path.unlink(missing_ok=True)
        return len(messages)


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "filesystem"
