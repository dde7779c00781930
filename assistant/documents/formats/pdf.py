"""PDF: reflow printed lines into headings, paragraphs and table rows."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from statistics import median_low

from assistant.documents.formats.hyphens import Hyphens
from assistant.documents.formats.parts import Part, check_length
from assistant.documents.formats.pdf_lines import Line, read_pages
from assistant.documents.formats.tables import Cell, spell_out
from assistant.documents.formats.text import Block, DocumentText
from sprout_core.errors import InputError

HEADING_SCALE = 1.12
MAX_HEADING_CHARS = 150

_PAGE_NUMBER = re.compile(r"[-– ]*(?:page )?(\d{1,4}|[ivx]{1,5})(?: ?(?:of|/) ?\d+)?[-– ]*", re.I)
_BULLET = re.compile(r"[•◦▪●■‣*–-] ")
_NUMBERED = re.compile(r"\(?(?:\d{1,2}|[a-z])[.)] ")
_MARKER = re.compile(r"\W|\(?[\d.]+[.)]|\(?[a-z][.)]")
_FULL_STOP = re.compile(r"[.!?:。][\"'”’)]?$")


def read(data: bytes) -> DocumentText:
    pages = read_pages(data)
    blank = [str(number) for number, page in enumerate(pages, 1) if not page]
    if len(blank) == len(pages):
        raise InputError("The PDF has no text layer. If it is a scan, run OCR on it first.")
    lines = _without_margins(pages) or [line for page in pages for line in page]
    text, blocks = "", []
    page_starts = [0]
    for part, page, turns in _Layout(lines).parts():
        text += "\n\n" if text else ""
        start = len(text)
        for number, offset in [(page, 0), *turns]:
            page_starts += [start + offset] * (number + 1 - len(page_starts))
        text += part.text
        check_length(len(text))
        blocks.append(Block(kind=part.kind, start=start, end=len(text), level=part.level))
    page_starts += [len(text)] * (len(pages) - len(page_starts))
    listed = ", ".join(blank[:20]) + (f" and {len(blank) - 20} more" if len(blank) > 20 else "")
    notice = f"No text on page{'s' * (len(blank) > 1)} {listed}. Scanned pages need OCR first."
    notices = [notice] if blank else []
    return DocumentText(text=text, blocks=blocks, page_starts=page_starts, notices=notices)


def _without_margins(pages: list[list[Line]]) -> list[Line]:
    """Drop page numbers, and lines that recur at one height, set apart from the page's text."""
    edges = [line for page in pages for line in _edge_lines(page)]
    alike: defaultdict[tuple[str, int], list[Line]] = defaultdict(list)
    offsets = Counter(int(n) - line.page for line in edges for n in _edge_numbers(line))
    copies = Counter(line.text for line in edges)
    dropped = set()
    for line in edges:
        # Only a number that keeps step with the pages may differ; any other is content.
        text = line.text
        for number in _edge_numbers(line) if copies[text] == 1 else ():
            if offsets[int(number) - line.page] >= max(2, len(pages) / 2):
                text = re.sub(rf"\b{number}\b", "#", text, count=1)
        alike[text, round(line.baseline / 4)].append(line)
        if (match := _PAGE_NUMBER.fullmatch(line.text)) and (
            "#" in text or match[1] == str(line.page + 1) or match[1].isalpha()
        ):
            dropped.add(id(line))
    usual = median_low(line.size for page in pages for line in page)
    for lines in alike.values():
        if len(lines) >= min(3, max(2, len(pages) - 1)):
            # One copy of a sentence or a title stays, as it may be said nowhere else.
            keep = lines[0].size > usual * HEADING_SCALE or (
                lines[0].size >= usual and bool(_FULL_STOP.search(lines[0].text))
            )
            dropped.update(id(line) for line in lines[keep:])
    return [line for page in pages for line in page if id(line) not in dropped]


def _edge_numbers(line: Line) -> set[str]:
    return set() if _FULL_STOP.search(line.text) else set(re.findall(r"\b\d{1,4}\b", line.text))


def _edge_lines(page: list[Line]) -> list[Line]:
    ordered = sorted(page, key=lambda line: line.baseline)
    edges = {id(line): line for line in page if len(page) == 1}
    for side in (ordered[:3], ordered[:-4:-1]):
        for count, (outer, inner) in enumerate(pairwise(side), 1):
            small_print = outer.size < 0.8 * inner.size
            if small_print or abs(outer.baseline - inner.baseline) > 1.9 * outer.size:
                edges.update({id(line): line for line in side[:count]})
                break
    return list(edges.values())


class _Layout:
    def __init__(self, lines: list[Line]) -> None:
        self.lines = lines
        self.hyphens = Hyphens([line.text for line in lines])
        sizes: Counter[float] = Counter()
        for line in lines:
            sizes[line.size] += len(line.text)
        body = sizes.most_common(1)[0][0]
        large = sorted((size for size in sizes if size >= body * HEADING_SCALE), reverse=True)
        self.levels = {size: min(level, 6) for level, size in enumerate(large, 1)}
        steps = [
            (above.baseline - below.baseline) / body
            for above, below in pairwise(lines)
            if above.size == below.size == body and below.text[0].islower()
        ]
        self.leading = median_low([step for step in steps if 0.8 < step < 3] or [1.25])

    def parts(self) -> Iterator[tuple[Part, int, list[tuple[int, int]]]]:
        """Each part, its first page, and the page and offset of every later line in it."""
        index = 0
        while index < len(self.lines):
            first = self.lines[index]
            rows, end = self._table(index)
            if rows:
                yield from ((part, first.page, []) for part in spell_out(rows))
            else:
                text, turns, end = first.text, [], index + 1
                while end < len(self.lines) and self._continues(end) and not self._table(end)[0]:
                    line = self.lines[end]
                    text = self.hyphens.before(text, line.text)
                    turns.append((line.page, len(text)))
                    text += line.text
                    end += 1
                level = self.levels.get(first.size, 0) if len(text) <= MAX_HEADING_CHARS else 0
                yield Part("heading" if level else "paragraph", text, level), first.page, turns
            index = end

    def _continues(self, index: int) -> bool:
        above, line = self.lines[index - 1 : index + 1]
        if abs(above.size - line.size) > 0.1 * line.size or _BULLET.match(line.text):
            return False
        ended = bool(_FULL_STOP.search(above.text))
        step = (above.baseline - line.baseline) / line.size
        turned = line.page != above.page or step < 0
        if not turned and step > self.leading * 1.2:
            return False
        if _NUMBERED.match(line.text) and (ended or self._stops_early(index)):
            return False
        if not ended and line.text[0].islower():
            return True
        if line.size in self.levels:
            return not turned
        return not (turned and ended) and not self._stops_early(index)

    def _stops_early(self, index: int) -> bool:
        """Whether this line's first word would have fitted on the line above."""
        above, line = self.lines[index - 1 : index + 1]
        margin = max(
            other.right
            for other in self.lines[max(0, index - 6) : index + 5]
            if other is above or abs(other.left - above.left) < 4 * above.size
        )
        return margin - above.right > (len(line.text.split()[0]) + 3) * 0.6 * line.size

    def _table(self, start: int) -> tuple[list[list[Cell]], int]:
        """The rows of a table that starts here, if its cells keep to their own columns."""
        first = self.lines[start]
        if (
            len(first.runs) < 2
            or first.size in self.levels
            or _MARKER.fullmatch(first.runs[0].text)
        ):
            return [], start
        columns = [(run.left, run.right) for run in first.runs]
        rows, end = [[run.text for run in first.runs]], start + 1
        while end < len(self.lines) and self.lines[end].page == first.page:
            line = self.lines[end]
            step = (self.lines[end - 1].baseline - line.baseline) / line.size
            if end == start + 1 and line.runs[0].right < first.left:  # An empty corner cell.
                columns.insert(0, (line.left, line.runs[0].right))
                rows[0].insert(0, "")
            places = [
                [
                    at
                    for at, (left, right) in enumerate(columns)
                    if run.left < right and run.right > left
                ]
                for run in line.runs
            ]
            if step > 4 or line.size in self.levels or any(len(place) != 1 for place in places):
                break
            if len(line.runs) > 1 and places[0] == [0] and step > 0:
                rows.append([""] * len(columns))
            elif step > self.leading * 1.2:
                break
            for run, (at,) in zip(line.runs, places, strict=True):
                cell = rows[-1][at]
                rows[-1][at] = (self.hyphens.before(cell, run.text) if cell else "") + run.text
                columns[at] = (min(columns[at][0], run.left), max(columns[at][1], run.right))
            end += 1
        if len(rows) < (3 if len(columns) == 2 else 2) or max(map(len, rows[0])) > 40:
            return [], start
        return [[Cell(text) for text in row] for row in rows], end
