"""Get each page's lines of text, with their places and font sizes, out of PDFium."""

import math
import re
import threading
from contextlib import closing
from dataclasses import dataclass
from statistics import median_low

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from assistant.documents.formats.parts import check_length, tidy
from sprout_core.errors import InputError

_LOCK = threading.Lock()  # PDFium is not thread-safe, even across documents.
_LIGATURES = str.maketrans(
    {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"}
)
# PDFium reports a hyphen at a line's end as U+0002, and leaves out the line break.
_WORD = re.compile(r"[^\s\x02\ufffe]+[\x02\ufffe]?")


@dataclass
class Run:
    """Words with no wide gap between them. Places are in points from the page's lower left."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    spaced: bool  # Whether the file itself has a space before it; PDFium infers the others.


@dataclass
class Line:
    runs: list[Run]
    page: int
    size: float
    baseline: float

    @property
    def text(self) -> str:
        return " ".join(run.text for run in self.runs)

    @property
    def left(self) -> float:
        return self.runs[0].left

    @property
    def right(self) -> float:
        return self.runs[-1].right


def read_pages(data: bytes) -> list[list[Line]]:
    pages, characters = [], 0
    try:
        with _LOCK, closing(pdfium.PdfDocument(data)) as document:
            for number in range(len(document)):
                with closing(document[number]) as page, closing(page.get_textpage()) as text:
                    characters += text.count_chars()
                    check_length(characters)
                    pages.append(_lines(_words(text), number))
    except pdfium.PdfiumError as error:
        if "password" in str(error).lower():
            raise InputError("The PDF has a password. Save a copy without one.") from error
        raise InputError("The file is damaged, or is not a PDF.") from error
    return pages


def _words(page: pdfium.PdfTextPage) -> list[Run]:
    codes = (raw.FPDFText_GetUnicode(page, index) for index in range(page.count_chars()))
    characters = "".join(chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes)
    words, matrix = [], raw.FS_MATRIX()
    for word in _WORD.finditer(characters):
        text = word[0].encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        text = re.sub("[\x02\ufffe\xad\u2010]$", "-", text).replace("\uf0b7", "•")
        if not (text := tidy(text.translate(_LIGATURES))):
            continue
        raw.FPDFText_GetMatrix(page, word.start(), matrix)
        size = abs(raw.FPDFText_GetFontSize(page, word.start())) * math.hypot(matrix.c, matrix.d)
        left, bottom, _, _ = page.get_charbox(word.start(), loose=True)
        right = page.get_charbox(word.end() - 1, loose=True)[2]
        spaced = raw.FPDFText_IsGenerated(page, word.start() - 1) == 0
        words.append(Run(text, left, right, bottom, round(size, 1) or 1, spaced))
    return words


def _lines(words: list[Run], page: int) -> list[Line]:
    """Group words in the order they were drawn, which keeps a page's columns apart."""
    groups: list[list[Run]] = []
    for word in words:
        last = groups[-1][-1] if groups else None
        if last and abs(word.baseline - last.baseline) < 0.6 * max(word.size, last.size):
            groups[-1].append(word)
        else:
            groups.append([word])
    # Where a producer writes its spaces out, even a narrow gap without one parts two cells.
    spaces = [word.spaced for group in groups for word in group[1:]]
    narrow = 0.15 if sum(spaces) > 0.7 * len(spaces) else 1.1
    lines = []
    for group in groups:
        runs = [group[0]]
        for word in group[1:]:
            if word.left - runs[-1].right > (1.1 if word.spaced else narrow) * word.size:
                runs.append(word)
            else:
                runs[-1].text += f" {word.text}"
                runs[-1].right = word.right
        size = median_low(word.size for word in group)
        lines.append(Line(runs, page, size, median_low(word.baseline for word in group)))
    return lines
