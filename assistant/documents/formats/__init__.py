"""Read a user's file into the text that Sprout stores and cites."""

from importlib import import_module
from pathlib import PurePath

from assistant.documents.formats.text import DocumentText
from sprout_core.errors import InputError
from sprout_core.limits import check_limit

# Imported on first use, so that commands which read no file start fast.
_READERS = {
    ".txt": "plain",
    ".md": "markdown",
    ".markdown": "markdown",
    ".html": "html",
    ".htm": "html",
    ".pdf": "pdf",
    ".docx": "docx",
}
SUFFIXES = tuple(_READERS)
_SMALL_BYTES = 50_000
_FEW_TAGS = 1_000


def read_document(name: str, data: bytes) -> DocumentText:
    """Read `data` as the type that `name` ends in. An InputError names the cause, not the file."""
    suffix = PurePath(name).suffix.lower()
    if suffix == ".doc":
        raise InputError("The old Word format (.doc) is not supported. Save it as .docx.")
    if suffix not in _READERS:
        raise InputError(f"This type of file is not supported. Use {', '.join(SUFFIXES)}.")
    if not data:
        raise InputError("The file is empty.")
    check_limit("max_document_bytes", len(data), "The file's size in bytes")
    if _is_light(reader := _READERS[suffix], data):
        document = run_reader(reader, data)
    else:
        document = import_module(f"{__name__}.confined").read_confined(reader, data)
    if not document.blocks:
        raise InputError("The file holds no text.")
    return document


def run_reader(reader: str, data: bytes) -> DocumentText:
    document: DocumentText = import_module(f"{__name__}.{reader}").read(data)
    return document


def _is_light(reader: str, data: bytes) -> bool:
    """Whether a file is too small to do harm, which saves starting a process for it."""
    packed = reader in ("pdf", "docx")
    return not packed and len(data) <= _SMALL_BYTES and data.count(b"<") <= _FEW_TAGS
