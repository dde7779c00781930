"""What a citation says of a slide, a sheet or a scan, with the real models."""

import pytest
from openpyxl import Workbook
from pptx import Presentation

from assistant.models import Document
from tests.documents import picture, picture_file, saved

pytestmark = pytest.mark.models


def test_a_citation_names_its_slide_or_sheet(run, write):
    deck, book = Presentation(), Workbook()
    for title, body in ("Welcome", "Tea is served at ten."), ("Joinery", "The course costs $310."):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, body
    book.active.append(["Checked in June"])
    prices = book.create_sheet("Prices")
    for row in ["Item", "Price", "Stock"], ["Stool", "$40", 3], ["Bench", "$95", 8]:
        prices.append(row)
    run("ingest", "handbook", write("a.pptx", saved(deck)), write("b.xlsx", saved(book)))
    for question, place in {
        "What does the joinery course cost?": ("a.pptx", "slide 2", None),
        "What is the price of a bench?": ("b.xlsx", "sheet Prices", None),
    }.items():
        cited = run("ask", "handbook", question)[0]["citations"][-1]
        assert (cited["document"], cited["page_name"], cited["ocr"]) == place


def test_a_citation_from_ocr_says_so_and_a_poor_one_lowers_the_confidence(run, write):
    def ask(score=None):
        if score:
            scanned = Document.objects.get().scanned
            Document.objects.update(scanned=[s | {"quality": score} for s in scanned])
        return run("ask", "handbook", "When do the gates close?")[0]

    run("ingest", "handbook", write("a.png", picture_file(picture("The gates close at 4 pm."))))
    clear, doubtful, poor = ask(), ask(0.952), ask(0.8)
    assert clear["citations"][0]["ocr"] > 0.97
    assert "a.png (read by OCR)" in str(clear["confession"])
    assert (clear["vetoes"], doubtful["vetoes"]) == ([], ["poor_recognition"])
    assert (doubtful["action"], poor["action"]) == ("flag", "abstain")
    assert clear["confidence"] > doubtful["confidence"] > poor["confidence"]
