"""A source as retrieval libraries hand it over."""

import json
from collections.abc import Mapping
from typing import Any

from sprout_core.errors import InputError

_TEXT_FIELDS = ("text", "page_content", "pageContent", "content")
# LlamaIndex wraps a node in its score and its text in a resource; LangChain's dumps use `kwargs`.
_WRAPPERS = ("node", "text_resource", "kwargs")


def source_text(source: Any) -> str:
    """A string, an object's text without its metadata, or else a whole record as JSON.

    >>> source_text({"page_content": "Entry is free.", "metadata": {"page": 3}})
    'Entry is free.'
    """
    if isinstance(source, str):
        return source
    if isinstance(source, int | float) and not isinstance(source, bool):
        return str(source)
    if not isinstance(source, Mapping):
        for name in _TEXT_FIELDS:
            if isinstance(text := getattr(source, name, None), str):
                return text
        raise InputError("A source must be a string or an object.")
    named = [name for name in _TEXT_FIELDS if name in source]
    if texts := [source[name] for name in named if isinstance(source[name], str)]:
        return str(next(filter(None, texts), ""))
    for name in _WRAPPERS:
        if isinstance(source.get(name), Mapping):
            inner = source[name]
            if not inner.keys().isdisjoint((*_TEXT_FIELDS, *_WRAPPERS)):
                return source_text(inner)
    if named or not source or "metadata" in source:
        raise InputError("A source's `text`, `page_content` or `content` must be a string.")
    return json.dumps(source, ensure_ascii=False, default=str)
