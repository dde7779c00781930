"""A chat completion as server-sent events, and back."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from assistant.api.chat.records import Json

DONE = b"data: [DONE]\n\n"
_SENT_WHOLE = {"role", "id", "type", "name", "format"}  # Some servers repeat these in each chunk.


def event(chunk: Json) -> bytes:
    return f"data: {json.dumps(chunk)}\n\n".encode()


def read_events(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Each event's data, up to `[DONE]`. Lines are split as bytes: U+2028 is text in JSON."""
    data: list[bytes] = []
    for line in _lines(pieces):
        if line.startswith(b"data:"):
            data.append(line.removeprefix(b"data:").strip())
        elif not line.strip() and any(data):
            if data == [b"[DONE]"]:
                return
            yield b"\n".join(data)
            data = []


def _lines(pieces: Iterable[bytes]) -> Iterator[bytes]:
    line = bytearray()
    for piece in pieces:
        *endings, rest = piece.split(b"\n")
        for ending in endings:
            yield bytes(line + ending)
            line.clear()
        line += rest
    yield from (bytes(line), b"")


class Assembly:
    """The completion that a stream's chunks add up to."""

    def __init__(self) -> None:
        self._fields: Json = {}
        self._choices: dict[int, Json] = {}

    def add(self, chunk: Json) -> None:
        self._fields |= {name: value for name, value in chunk.items() if value}
        for part in chunk.get("choices") or []:
            index = int(part.get("index") or 0)
            choice = self._choices.setdefault(index, {"index": index, "message": {}})
            _merge(choice, {"message": part.get("delta"), "logprobs": part.get("logprobs")})
            rest = part.keys() - {"delta", "logprobs", "message", "index"}
            choice |= {name: part[name] for name in rest if part[name]}

    @property
    def finished(self) -> bool:
        return bool(self._choices) and all("finish_reason" in c for c in self._choices.values())

    def completion(self) -> Json:
        choices = [self._choices[index] for index in sorted(self._choices)]
        return self._fields | {"object": "chat.completion", "choices": choices}


def _merge(whole: Json, delta: Json) -> None:
    for name, value in delta.items():
        old = whole.get(name)
        if isinstance(value, dict):
            whole[name] = old or {}
            _merge(whole[name], value)
        elif isinstance(value, list):
            whole[name] = old or []
            _extend(whole[name], value)
        elif isinstance(value, str) and isinstance(old, str):
            whole[name] = old if name in _SENT_WHOLE and value == old else old + value
        elif value is not None or name not in whole:
            whole[name] = value


def _extend(items: list[Any], more: list[Any]) -> None:
    """A tool call comes in pieces that share an index. Only the first need have its id."""
    for item in more:
        if not (isinstance(item, dict) and "index" in item):
            items.append(item)
            continue
        begun = [old for old in items if old.get("index") == item["index"]]
        if not begun or (item.get("id") and begun[-1].get("id") not in (None, item["id"])):
            begun = [{}]
            items += begun
        _merge(begun[-1], item)


def as_events(completion: Json, *, usage: bool) -> bytes:
    """The whole stream. `sprout` goes on the chunk that ends the choices."""
    apart = ("choices", "usage", "sprout")
    head = {name: value for name, value in completion.items() if name not in apart}
    head["object"] = "chat.completion.chunk"
    chunks, endings = [], []
    for index, choice in enumerate(completion["choices"]):
        delta = {"role": "assistant"} | choice["message"]
        if calls := delta.get("tool_calls"):
            delta["tool_calls"] = [call | {"index": place} for place, call in enumerate(calls)]
        opening = {"delta": {"role": delta.pop("role") or "assistant"}}
        for part in (opening, {"delta": delta, "logprobs": choice.get("logprobs")}):
            chunks.append(head | {"choices": [part | {"index": index, "finish_reason": None}]})
        rest = {name: choice[name] for name in choice.keys() - {"message", "logprobs"}}
        endings.append({"finish_reason": "stop"} | rest | {"index": index, "delta": {}})
    chunks.append(head | {"choices": endings, "sprout": completion["sprout"]})
    if completion.get("usage"):
        # Unasked, some servers count on their last chunk; a chunk with no choices would surprise.
        chunks += [head | {"choices": []}] * usage
        chunks[-1]["usage"] = completion["usage"]
    return b"".join(map(event, chunks)) + DONE
