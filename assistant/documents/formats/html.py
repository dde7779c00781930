"""HTML: what a visitor reads, without scripts, styles and navigation."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import count, repeat
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from assistant.documents.formats.parts import (
    Part,
    assemble,
    check_elements,
    link_address,
    list_number,
    tidy,
)
from assistant.documents.formats.tables import Cell, span, spell_out
from assistant.documents.formats.text import DocumentText
from sprout_core.errors import InputError
from sprout_core.strings import decode

MAX_OPEN_TAGS = 10_000
MAX_TABLE_DEPTH = 3

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_DROPPED = {
    *("script", "style", "nav", "noscript", "template", "head", "svg", "iframe", "select"),
    *("button", "del", "s", "strike", "-comment"),
}
_INLINE = {
    *("a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "data", "dfn", "em", "font", "i"),
    *("ins", "kbd", "label", "mark", "nobr", "q", "samp", "small", "span", "strong", "sub"),
    *("sup", "time", "tt", "u", "var", "wbr", "br", "img", "input"),
}
_NEVER_LEFT_OPEN = {
    *("p", "li", "dd", "dt", "tr", "td", "th", "option", "br", "hr", "img", "input", "meta"),
    *("link", "col", "wbr", "area", "source", "a", "path"),
}
_NUMBER_STYLES = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}
_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)


def read(data: bytes) -> DocumentText:
    return read_markup(decode(data))


def read_markup(markup: str) -> DocumentText:
    check_elements(markup.count("<") - markup.count("</"))
    _check_nesting(markup)
    try:
        page = LexborHTMLParser(markup)
    except SelectolaxError as error:  # Any text is HTML of a sort, so only memory can fail.
        raise MemoryError from error
    document = assemble(_parts(page.body) if page.body else [])
    title = page.css_first("head > title")
    if title and page.body and document.blocks and not page.css_first("h1"):
        return assemble([Part("heading", title.text(), 1), *_parts(page.body)])
    return document


def _check_nesting(markup: str) -> None:
    """The parser's time grows with the square of the depth, so absurd depths are refused."""
    opened: Counter[str] = Counter()
    depth = 0
    for tag in re.finditer(r"<(/?)([a-zA-Z][\w:-]*)", markup):
        name = tag[2].lower()
        if name not in _NEVER_LEFT_OPEN and (not tag[1] or opened[name]):
            step = -1 if tag[1] else 1
            opened[name] += step
            depth += step
            if depth > MAX_OPEN_TAGS:
                raise InputError(f"The page's tags are nested more than {MAX_OPEN_TAGS:,} deep.")


class _Context(NamedTuple):
    """What the text inside an element is."""

    heading: int = 0
    depth: int = 0  # How many lists it lies in.
    markers: Iterator[str] | None = None  # Those of the innermost list.


def _parts(root: LexborNode, table_depth: int = 0) -> Iterator[Part]:
    """Walk with a stack, as pages can be nested deeper than Python can recurse."""
    lines, marker, context = [[""]], "", _Context()
    # A context on the stack marks the end of an element, and is the one to return to.
    stack: list[LexborNode | _Context | str] = [context, *_children(root)]
    while stack:
        node = stack.pop()
        if isinstance(node, str):
            lines[-1].append(node)
            continue
        if not isinstance(node, _Context):
            if node.tag == "-text":
                lines[-1].append(node.text_content or "")
                continue
            if _is_dropped(node):
                lines[-1].append(" ")
                continue
            if node.tag in _INLINE and not _is_blank_line(node):
                if node.tag == "br":
                    lines.append([])
                lines[-1].append(_separator(node))
                if node.tag == "a" and not context.heading:
                    stack.append(link_address(node.text(), node.attributes.get("href") or ""))
                stack.extend(_children(node))
                continue
        if text := "\n".join(tidy("".join(line)) for line in lines).strip():
            if context.heading:
                yield Part("heading", text, context.heading)
            else:
                yield Part("item" if marker else "paragraph", marker + text, context.depth)
            marker = ""
        lines = [[""]]
        if isinstance(node, _Context):
            context, marker = node, marker if node.depth >= context.depth else ""
        elif node.tag == "pre":
            yield Part("code", _preformatted(node), context.depth)
        elif node.tag == "table" and table_depth < MAX_TABLE_DEPTH and _holds_data(node):
            yield from _table(node, table_depth + 1)
        else:
            stack.extend([context, *_children(node)])
            if node.tag == "li":
                marker = _next_marker(node, context)
            context = _inside(node, context)


def _inside(node: LexborNode, context: _Context) -> _Context:
    if node.tag in ("ul", "ol"):
        return context._replace(depth=context.depth + 1, markers=_markers(node))
    return context._replace(heading=_HEADINGS.get(node.tag or "", context.heading))


def _markers(node: LexborNode) -> Iterator[str]:
    if node.tag == "ul":
        return repeat("- ")
    start = (node.attributes.get("start") or "").strip()[:9]
    style = _NUMBER_STYLES.get(node.attributes.get("type") or "", "decimal")
    first = int(start) if start.isdecimal() else 1
    return (f"{list_number(number, style)}. " for number in count(first))


def _next_marker(item: LexborNode, context: _Context) -> str:
    marker = next(context.markers) if context.markers else "- "
    stated = (item.attributes.get("value") or "").strip()
    return f"{stated}. " if stated.isdecimal() else marker


def _preformatted(node: LexborNode) -> str:
    return "".join(
        "\n" if inner.tag == "br" else inner.text_content or ""
        for inner in node.traverse(include_text=True)
        if inner.tag == "br" or (inner.tag == "-text" and not _is_dropped(inner.parent or node))
    )


def _children(node: LexborNode) -> list[LexborNode]:
    return list(node.iter(include_text=True))[::-1]


def _is_dropped(node: LexborNode) -> bool:
    attributes = node.attributes
    if node.tag == "button" and "aria-expanded" in attributes:
        return False  # The question in a folding list of answers.
    return (
        node.tag in _DROPPED
        or "hidden" in attributes
        or attributes.get("role") in ("navigation", "search")
        or "headerlink" in (attributes.get("class") or "")
        or bool(_HIDDEN.search(attributes.get("style") or ""))
    )


def _is_blank_line(node: LexborNode) -> bool:
    before = node.prev
    if before and before.tag == "-text" and not (before.text_content or "").strip():
        before = before.prev
    return node.tag == "br" and before is not None and before.tag == "br"


def _separator(node: LexborNode) -> str:
    """What keeps an inline element apart from the text before it. `<b>re</b>fund` is one word."""
    if node.tag in ("br", "img", "input"):
        return " "
    if node.tag == "sup":
        return "^" if node.text()[:1].isdigit() else ""
    before = node.prev
    if before is None or before.tag not in _INLINE:
        return ""
    left, right = before.text()[-1:], node.text()[:1]
    links = node.tag in ("a", "label") and left.isalnum()
    return (
        " "
        if right.isalnum() and (links or ((left.islower() or left == ":") and not right.islower()))
        else ""
    )


def _rows(table: LexborNode) -> list[list[LexborNode]]:
    return [
        [cell for cell in row.iter() if cell.tag in ("td", "th")]
        for group in table.iter()
        for row in group.iter()
        if row.tag == "tr" and not _is_dropped(row)
    ]


def _holds_data(table: LexborNode) -> bool:
    """False for a table that only lays out the page."""
    if table.attributes.get("role") == "presentation":
        return False
    cells = [cell for row in _rows(table) for cell in row]
    if any(cell.tag == "th" for cell in cells):
        return True
    return not any(cell.css_first("table, h1, h2, h3, p + p") for cell in cells)


def _table(table: LexborNode, depth: int) -> Iterator[Part]:
    for child in table.iter():
        if child.tag == "caption":
            yield from _parts(child, depth)
    yield from spell_out([[_cell(cell, depth) for cell in row] for row in _rows(table)])


def _cell(node: LexborNode, depth: int) -> Cell:
    text = tidy(" ".join(part.text for part in _parts(node, depth)))
    group = node.parent.parent if node.parent else None
    bold = node.css_first("b, strong")
    heading = node.tag == "th" or (group is not None and group.tag == "thead")
    if bold and node.parent and group and node.parent == next(group.iter()):
        heading = heading or tidy(bold.text()) == text
    columns, rows = node.attributes.get("colspan"), node.attributes.get("rowspan")
    return Cell(text, heading, span(columns), span(rows, most=65_534))
