"""Build the demo's PDF, Word and HTML documents from their sources in scripts/handbook/.

A source called `leave.pdf.md` becomes `leave.pdf`. In a PDF, a rule (`---`) starts a new page.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import docx
from fpdf import FPDF
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser, LexborNode

SOURCES = Path(__file__).parent / "handbook"
HANDBOOK = Path(__file__).parent.parent / "sprout_site" / "demo" / "handbook"
TITLE = "Fernhollow Instruments staff handbook"
ISSUED = datetime(2026, 1, 1, tzinfo=UTC)  # Fixed, so that a rebuilt PDF has the same bytes.


class HandbookPdf(FPDF):
    def header(self) -> None:
        self.set_font("Helvetica", size=8)
        self.cell(text=TITLE)
        self.ln(14)

    def footer(self) -> None:
        self.set_y(-15)
        self.set_font("Helvetica", size=8)
        self.cell(0, text=f"Page {self.page_no()}", align="C")


def elements(html: str) -> Iterator[tuple[str, str, LexborNode]]:
    for node in LexborHTMLParser(html).css("h1, h2, p, li, table, hr"):
        yield node.tag or "", " ".join(node.text().split()), node


def rows(table: LexborNode) -> list[list[str]]:
    return [[cell.text() for cell in row.iter()] for row in table.css("tr")]


def write_pdf(html: str, path: Path) -> None:
    pdf = HandbookPdf()
    pdf.core_fonts_encoding = "windows-1252"
    pdf.set_creation_date(ISSUED)
    pdf.set_margins(22, 15)
    pdf.add_page()
    for tag, text, node in elements(html):
        size = {"h1": 20, "h2": 14}.get(tag, 11)
        pdf.set_font("Helvetica", "B" if size > 11 else "", size)
        if tag == "hr":
            pdf.add_page()
            continue
        if tag == "table":
            with pdf.table(rows(node), text_align="LEFT", line_height=7):
                pass
        else:
            pdf.multi_cell(0, size / 2, f"• {text}" if tag == "li" else text, align="L")
        pdf.ln(4)
    pdf.output(str(path))


def write_docx(html: str, path: Path) -> None:
    document = docx.Document()
    document.core_properties.author = TITLE
    styles = {"h1": "Heading 1", "h2": "Heading 2", "li": "List Bullet"}
    for tag, text, node in elements(html):
        if tag != "table":
            document.add_paragraph(text, styles.get(tag))
            continue
        table = document.add_table(0, len(rows(node)[0]), "Table Grid")
        for number, row in enumerate(rows(node)):
            for cell, value in zip(table.add_row().cells, row, strict=True):
                cell.paragraphs[0].add_run(value).bold = number == 0
    document.save(str(path))


def write_html(html: str, path: Path) -> None:
    path.write_text(
        f'<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n<title>{TITLE}</title>\n'
        "<style>body { font-family: sans-serif; max-width: 44rem; margin: 2rem auto }</style>\n"
        f"<nav>{TITLE}</nav>\n<main>\n{html}</main>\n</html>\n",
        encoding="utf-8",
    )


def main() -> None:
    writers = {".pdf": write_pdf, ".docx": write_docx, ".html": write_html}
    for source in sorted(SOURCES.glob("*.md")):
        path = HANDBOOK / source.stem
        html = MarkdownIt().enable("table").render(source.read_text(encoding="utf-8"))
        writers[path.suffix](html, path)


if __name__ == "__main__":
    main()
