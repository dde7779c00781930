"""One table, written in each format that has tables. Its first row holds the headings."""

import csv
import json
from collections.abc import Callable
from email.message import EmailMessage
from functools import partial
from io import StringIO
from typing import Any

import docx
from fpdf import FPDF
from openpyxl import Workbook
from pptx import Presentation

from tests.documents import saved, zipped

Rows = list[list[str]]
ROWS_ON_A_SLIDE = 20


def markdown(title: str, rows: Rows) -> bytes:
    lines = [f"| {' | '.join(row)} |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:])]
    return "\n".join([f"# {title}", "", *lines]).encode()


def html(title: str, rows: Rows) -> bytes:
    def line(row: list[str], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{cell}</{tag}>' for cell in row)}</tr>"

    body = line(rows[0], "th") + "".join(line(row, "td") for row in rows[1:])
    return f"<html><body><h1>{title}</h1><table>{body}</table></body></html>".encode()


def rst(title: str, rows: Rows) -> bytes:
    items = "\n".join("   * - " + "\n     - ".join(row) for row in rows)
    return f"{title}\n{'=' * len(title)}\n\n.. list-table::\n   :header-rows: 1\n\n{items}".encode()


def word(title: str, rows: Rows) -> bytes:
    document = docx.Document()
    document.add_heading(title)
    table = document.add_table(0, len(rows[0]))
    for row in rows:
        _fill(table.add_row().cells, row)
    return saved(document)


def pdf(title: str, rows: Rows, *, plain: bool = False) -> bytes:
    """With `plain`, there are no lines, and the headings are on the first page only."""
    document = FPDF()
    document.add_page()
    document.set_font("Helvetica", size=16)
    document.cell(h=12, text=title, new_x="LMARGIN", new_y="NEXT")
    document.set_font(size=9)
    style = {"borders_layout": "NONE", "repeat_headings": 0} if plain else {}
    with document.table(rows, text_align="LEFT", **style):
        pass
    return bytes(document.output())


def slides(title: str, rows: Rows) -> bytes:
    deck = Presentation()
    for start in range(1, len(rows), ROWS_ON_A_SLIDE):
        slide = deck.slides.add_slide(deck.slide_layouts[5])
        slide.shapes.title.text = title
        shown = [rows[0], *rows[start : start + ROWS_ON_A_SLIDE]]
        shape = slide.shapes.add_table(len(shown), len(rows[0]), 0, 1_500_000, 9_000_000, 5_000_000)
        _fill(shape.table.iter_cells(), [cell for row in shown for cell in row])
    return saved(deck)


def workbook(title: str, rows: Rows) -> bytes:
    book = Workbook()
    book.active.title = title
    for row in rows:
        book.active.append([int(cell) if cell.isdigit() else cell for cell in row])
    return saved(book)


def delimited(title: str, rows: Rows) -> bytes:
    csv.writer(text := StringIO()).writerows(rows)
    return text.getvalue().encode()


def records(title: str, rows: Rows) -> bytes:
    return json.dumps([dict(zip(rows[0], row, strict=True)) for row in rows[1:]]).encode()


def opendocument(title: str, rows: Rows) -> bytes:
    def line(row: list[str]) -> str:
        cells = (f"<table:table-cell><text:p>{cell}</text:p></table:table-cell>" for cell in row)
        return f"<table:table-row>{''.join(cells)}</table:table-row>"

    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "text", "table")
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:text>"
        f'<text:h text:outline-level="1">{title}</text:h>'
        f"<table:table>{''.join(map(line, rows))}</table:table>"
        "</office:text></office:body></office:document-content>"
    )
    return zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content})


def rich_text(title: str, rows: Rows) -> bytes:
    edges = "".join(rf"\cellx{2000 * (at + 1)}" for at in range(len(rows[0])))
    lines = (
        rf"\trowd{edges}" + "".join(rf"\pard\intbl {cell}\cell" for cell in row) + r"\row"
        for row in rows
    )
    return (rf"{{\rtf1\ansi\pard\outlinelevel0 {title}\par" + "\n".join(lines) + "}").encode()


def book(title: str, rows: Rows) -> bytes:
    return zipped(
        {
            "META-INF/container.xml": "<container><rootfile full-path='a.opf'/></container>",
            "a.opf": "<package><item id='a' href='a.xhtml'/><itemref idref='a'/></package>",
            "a.xhtml": html(title, rows),
        }
    )


def mail(title: str, rows: Rows) -> bytes:
    message = EmailMessage()
    message["Subject"] = title
    message.set_content(html("", rows).decode(), subtype="html")
    return message.as_bytes()


def _fill(cells: Any, texts: list[str]) -> None:
    for cell, text in zip(cells, texts, strict=True):
        cell.text = text


WRITERS: dict[str, Callable[[str, Rows], bytes]] = {
    "md": markdown,
    "mdx": markdown,
    "rst": rst,
    "html": html,
    "epub": book,
    "eml": mail,
    "docx": word,
    "odt": opendocument,
    "rtf": rich_text,
    "pdf": pdf,
    "pdf (no lines, headings once)": partial(pdf, plain=True),
    "pptx": slides,
    "xlsx": workbook,
    "csv": delimited,
    "json": records,
}
