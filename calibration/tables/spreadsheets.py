"""Writing users' text where a spreadsheet may open it."""

import re

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_HARMLESS = re.compile(r"[+-]+|[+-](?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?%?")


def defused(text: str) -> str:
    """With an apostrophe before what would run as a formula. A signed number is left as it is."""
    return f"'{text}" if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text
