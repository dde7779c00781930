"""Text from a user's bytes, in a form that every database stores alike."""

import re

from sprout_core.errors import InputError

# Almost unused, yet a short Western text can look more like one of them.
_RARE_ENCODINGS = [f"iso8859-{part}" for part in (3, 4, 10, 14, 16)]
_SURROGATE = re.compile("[\ud800-\udfff]")


def encoding_of(data: bytes, *, examined: int | None = None) -> str:
    """The encoding of `data`, going by its first `examined` bytes. Binary data is refused."""
    import chardet

    found = chardet.detect(
        data,
        encoding_era=chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO,
        exclude_encodings=_RARE_ENCODINGS,
        max_bytes=examined or len(data) or 1,
        prefer_superset=True,
    )
    if found["encoding"] is None:
        raise InputError("The file holds binary data, not text.")
    return found["encoding"]


def decode(data: bytes) -> str:
    """The text in `data`, without its byte-order mark."""
    return clean(data.decode(encoding_of(data), errors="replace"))


def clean(text: str) -> str:
    """Replace what PostgreSQL cannot store. The length stays, so that offsets still hold."""
    text = text.replace("\0", " ")
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
