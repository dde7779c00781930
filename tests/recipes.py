"""The examples in the manual, for tests to run."""

import re
import shlex
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"


def recipes(page, heading, language):
    """The code blocks in one language under a heading, and under those below it."""
    _, level, rest = re.split(rf"\n(#+) {re.escape(heading)}\n", (DOCS / page).read_text())
    section = re.split(rf"\n#{{2,{len(level)}}} ", rest)[0]
    return re.findall(rf"```{language}\n(.*?)```", section, re.S)


def exported(script):
    """The variables that a block of `export` lines sets."""
    return dict(word.split("=", 1) for word in shlex.split(script) if word != "export")
