"""Word files, read from their XML: no converter keeps both superscripts and embedded parts."""

from assistant.documents.formats.docx.body import WordFile
from assistant.documents.formats.package import opened
from assistant.documents.formats.parts import assemble, joined_code
from assistant.documents.formats.text import DocumentText


def read(data: bytes) -> DocumentText:
    with opened(data, "a Word document", ".docx") as package:
        return assemble(joined_code(WordFile(package).parts()))
