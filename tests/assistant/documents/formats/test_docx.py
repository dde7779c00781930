from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import docx
import pytest

from assistant.documents.formats import read_document
from sprout_core.errors import InputError, LimitError
from sprout_core.limits import limits


def word_file(body, notes=""):
    data = BytesIO()
    with ZipFile(data, "w", ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", f"<document><body>{body}</body></document>")
        archive.writestr("word/footnotes.xml", f"<footnotes>{notes}</footnotes>")
    return data.getvalue()


def test_wrapped_text_is_kept_in_order_and_deleted_text_is_not():
    box = "<txbxContent><p><r><t>Box.</t></r></p></txbxContent>"
    body = (
        "<sdt><sdtContent><p><hyperlink><r><t>Pay </t></r></hyperlink><del><r><t>4</t></r></del>"
        f"<ins><r><t>5.</t></r></ins><r><footnoteReference id='2'/><Choice>{box}</Choice>"
        f"<Fallback>{box}</Fallback></r></p></sdtContent></sdt>"
    )
    data = word_file(body, "<footnote id='2'><p><r><t>Note.</t></r></p></footnote>")
    assert read_document("a.docx", data).text == "Pay 5.\n\nNote.\n\nBox."


def test_headings_and_merged_cells_are_read():
    source, data = docx.Document(), BytesIO()
    source.add_heading("Fees", 2)
    table = source.add_table(3, 3)
    table.cell(1, 0).merge(table.cell(2, 0))
    for row, texts in zip(table.rows, ["Plan Term Fee", "A May 5", "A June 6"], strict=True):
        for cell, text in zip(row.cells, texts.split(), strict=True):
            cell.text = text
    source.save(data)
    document = read_document("a.docx", data.getvalue())
    assert document.text == "Fees\n\nPlan: A; Term: May; Fee: 5.\nPlan: A; Term: June; Fee: 6."
    assert document.blocks[0].level == 2


def test_a_file_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits(), "max_document_bytes", 10_000)
    with pytest.raises(LimitError, match="unpacked"):
        read_document("a.docx", word_file(" " * 100_000))


def test_deep_nesting_is_refused():
    with pytest.raises(InputError, match="nested"):
        read_document("a.docx", word_file("<sdt>" * 5000 + "</sdt>" * 5000))


def test_items_get_the_numbers_that_word_shows():
    source, data = docx.Document(), BytesIO()
    for text in ("Lock it", "Leave"):
        source.add_paragraph(text, "List Number")
    source.add_paragraph("Quietly", "List Bullet")
    source.save(data)
    assert read_document("a.docx", data.getvalue()).text == "1. Lock it\n2. Leave\n- Quietly"
