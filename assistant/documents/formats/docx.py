"""Word files, read from their XML, as python-docx skips text boxes, insertions and notes."""

import re
import zlib
from collections.abc import Iterator
from io import BytesIO
from itertools import count
from posixpath import basename, dirname, join, normpath
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser
from zipfile import BadZipFile, ZipFile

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
from sprout_core.limits import check_limit

MAX_DEPTH = 200

_OLE_MARK = b"\xd0\xcf\x11\xe0"
# Fallback repeats a text box for old versions of Word.
_SKIPPED = {"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr"}
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


def read(data: bytes) -> DocumentText:
    if data.startswith(_OLE_MARK):
        raise InputError(
            "The file has a password or is in the old Word format. "
            "Save it as .docx without a password."
        )
    try:
        with ZipFile(BytesIO(data)) as archive:
            return assemble(_WordFile(archive).parts())
    except InputError:
        raise
    except (
        BadZipFile,
        ParseError,
        LookupError,
        EOFError,
        OSError,
        RuntimeError,
        ValueError,
        zlib.error,
    ) as error:
        raise InputError("The file is damaged, or is not a Word document.") from error


class _BoundedTree(TreeBuilder):
    """Drops namespaces, which differ between Word's two dialects, and refuses XML bombs."""

    def __init__(self, elements: Iterator[int]) -> None:
        super().__init__()
        self.depth = 0
        self.elements = elements  # One count for all of a file's parts.

    def start(self, tag: str, attrs: dict[str, str], /) -> Element:
        self.depth += 1
        check_elements(next(self.elements))
        if self.depth > MAX_DEPTH:
            raise InputError(f"The document's tags are nested more than {MAX_DEPTH} deep.")
        return super().start(_local(tag), {_local(key): value for key, value in attrs.items()})

    def end(self, tag: str, /) -> Element:
        self.depth -= 1
        return super().end(_local(tag))

    def doctype(self, *declaration: str) -> None:
        raise InputError("The file is damaged: Word documents have no DOCTYPE.")


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _load(archive: ZipFile, name: str, elements: Iterator[int]) -> Element:
    if name not in archive.namelist():
        return Element("missing")
    check_limit("max_document_bytes", archive.getinfo(name).file_size, "The unpacked size in bytes")
    parser = XMLParser(target=_BoundedTree(elements))
    with archive.open(name) as member:  # It yields no more than the size that it declares.
        while chunk := member.read(65_536):
            parser.feed(chunk)
    root: Element = parser.close()
    return root


def _value(element: Element, path: str) -> str | None:
    found = element.find(path)
    return None if found is None else found.get("val", "")


def _is_on(element: Element, path: str) -> bool:
    return _value(element, path) not in (None, "0", "false", "off")


def _find(parent: Element, *tags: str) -> Iterator[Element]:
    """The outermost `tags`, looking through wrappers such as content controls and hyperlinks."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _SKIPPED and not _is_on(child, "rPr/vanish"):
            yield from _find(child, *tags)


class _Numbering:
    """Word stores no item's number, only the rules from which it counts them."""

    def __init__(self, root: Element) -> None:
        self.rules = {rules.get("abstractNumId"): rules for rules in root.iter("abstractNum")}
        self.lists = {found.get("numId"): found for found in root.iter("num")}
        self.counts: dict[Element, dict[int, int]] = {}
        self.begun: set[tuple[str, int]] = set()

    def next(self, list_id: str, level: int) -> str:
        found = self.lists.get(list_id)
        rules = None if found is None else self.rules.get(_value(found, "abstractNumId"))
        if found is None or rules is None:
            return ""
        override = f"lvlOverride[@ilvl='{level}']"

        def rule(name: str, at: int = level) -> str:
            own = _value(found, f"lvlOverride[@ilvl='{at}']/lvl/{name}")
            return own or _value(rules, f"lvl[@ilvl='{at}']/{name}") or ""

        # Lists that share their rules share a count, unless one is told to start again.
        counts = {at: n for at, n in self.counts.get(rules, {}).items() if at <= level}
        restart = (list_id, level) not in self.begun and _value(found, f"{override}/startOverride")
        counts[level] = int(restart or counts.get(level, int(rule("start") or 0) - 1) + 1)
        self.counts[rules] = counts
        self.begun.add((list_id, level))
        if rule("numFmt") in ("bullet", "none"):
            return "-" if rule("numFmt") == "bullet" else ""

        def number(match: re.Match[str]) -> str:
            at = int(match[1]) - 1
            return list_number(counts.get(at, int(rule("start", at) or 0)), rule("numFmt", at))

        return re.sub(r"%(\d)", number, rule("lvlText"))


class _WordFile:
    def __init__(self, archive: ZipFile) -> None:
        elements = count(1)
        main = next(
            (
                link.get("Target", "").lstrip("/")
                for link in _load(archive, "_rels/.rels", elements)
                if link.get("Type", "").endswith("/officeDocument")
            ),
            "word/document.xml",
        )

        def beside(name: str) -> Element:
            return _load(archive, normpath(join(dirname(main), name)), elements)

        self.root = _load(archive, main, elements)
        if self.root.tag != "document":
            raise InputError("The file is not a Word document.")
        self.styles = {style.get("styleId"): style for style in beside("styles.xml")}
        links = beside(f"_rels/{basename(main)}.rels")
        self.targets = {link.get("Id"): link.get("Target", "") for link in links}
        self.numbering = _Numbering(beside("numbering.xml"))
        self.notes = {
            (f"{kind}Reference", note.get("id")): note
            for kind in ("footnote", "endnote")
            for note in beside(f"{kind}s.xml")
        }

    def parts(self, parent: Element | None = None) -> Iterator[Part]:
        for element in _find(self.root if parent is None else parent, "p", "tbl"):
            yield from self._paragraph(element) if element.tag == "p" else self._table(element)

    def _paragraph(self, paragraph: Element) -> Iterator[Part]:
        """The paragraph, then the text boxes and notes that hang from it."""
        asides: list[Element] = []
        text = self._text(paragraph, asides)
        depth, marker = self._marker(paragraph)
        if level := self._level(paragraph):
            yield Part("heading", text, level)
        elif marker and text.strip():
            yield Part("item", f"{marker} {text}", depth)
        else:
            yield Part("paragraph", text)
        for aside in asides:
            yield from self.parts(aside)

    def _text(self, parent: Element, asides: list[Element]) -> str:
        words = []
        references = ("footnoteReference", "endnoteReference")
        for element in _find(parent, "t", "hyperlink", "txbxContent", *references, *_CHARACTERS):
            if element.tag == "txbxContent":
                asides.append(element)
            elif element.tag == "hyperlink":
                label = self._text(element, asides)
                words += [label, link_address(label, self.targets.get(element.get("id"), ""))]
            elif (note := self.notes.pop((element.tag, element.get("id")), None)) is not None:
                asides.append(note)
            else:
                words.append(_CHARACTERS.get(element.tag) or element.text or "")
        return "".join(words)

    def _with_styles(self, paragraph: Element) -> Iterator[Element]:
        """The paragraph, then each style that it inherits from."""
        yield paragraph
        style_id = _value(paragraph, "pPr/pStyle")
        for _ in range(10):  # In a damaged file they may form a circle.
            if style_id is None or style_id not in self.styles:
                break
            yield self.styles[style_id]
            style_id = _value(self.styles[style_id], "basedOn")

    def _level(self, paragraph: Element) -> int:
        for element in self._with_styles(paragraph):
            if name := re.fullmatch(r"title|heading ([1-9])", _value(element, "name") or "", re.I):
                return int(name[1] or 1)
            if (outline := _value(element, "pPr/outlineLvl")) and outline.isdecimal():
                return int(outline) + 1 if int(outline) < 9 else 0
        return 0

    def _marker(self, paragraph: Element) -> tuple[int, str]:
        """How many lists the paragraph lies in, and its bullet or number."""

        def inherited(path: str) -> str:
            return next(filter(None, (_value(e, path) for e in self._with_styles(paragraph))), "0")

        level = int(inherited("pPr/numPr/ilvl"))
        return level + 1, self.numbering.next(inherited("pPr/numPr/numId"), level)

    def _table(self, table: Element) -> Iterator[Part]:
        rows = [row for row in _find(table, "tr") if row.find("trPr/del") is None]
        cells = [cell for row in rows for cell in _find(row, "tc")]
        has_headings = any(self._level(text) for cell in cells for text in _find(cell, "p"))
        if len(cells) == len(rows) or (has_headings and len(rows) == 1):  # Only a layout.
            for cell in cells:
                yield from self.parts(cell)
            return
        grid: list[list[Cell]] = []
        above: dict[int, Cell] = {}
        for row in rows:
            skipped = _value(row, "trPr/gridBefore")
            column = span(skipped) if skipped not in (None, "0") else 0
            line = [Cell("", columns=column)] if column else []
            for element in _find(row, "tc"):
                if _value(element, "tcPr/vMerge") not in ("", "continue") or column not in above:
                    above[column] = self._cell(element, row, first=not grid)
                line.append(above[column])
                column += line[-1].columns
            grid.append(line)
        yield from spell_out(grid)

    def _cell(self, cell: Element, row: Element, *, first: bool) -> Cell:
        runs = [run for run in _find(cell, "r") if run.findtext("t", "").strip()]
        bold = first and all(_is_on(run, "rPr/b") for run in runs)
        text = tidy(" ".join(part.text for part in self.parts(cell)))
        return Cell(
            text, bold or _is_on(row, "trPr/tblHeader"), span(_value(cell, "tcPr/gridSpan"))
        )
