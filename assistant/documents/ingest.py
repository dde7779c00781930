"""Adding files and folders from disk."""

import os
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from assistant.documents.formats import SUFFIXES, is_picture, reader_version
from assistant.documents.versions import (
    Progress,
    is_well_read,
    new_document,
    read_version,
    retire_documents,
    unchanged_version,
    versions_of,
)
from assistant.models import Document
from assistant.search.library import current_documents
from calibration.models import Project
from sprout_core.errors import InputError
from sprout_core.limits import check_limit
from sprout_core.schemas import Schema
from sprout_core.strings import clean

_KEPT = "Its earlier version stays in use."


class Remark(Schema):
    document: str
    cause: str


class IngestResult(Schema):
    added: list[str] = []
    updated: list[str] = []
    unchanged: list[str] = []
    retired: list[str] = []
    skipped: list[
        str
    ] = []  # In a folder, and of a type that is not read or a picture without text.
    failed: list[Remark] = []
    notices: list[Remark] = []


@dataclass
class FoundFiles:
    """Files by the name that each will be known by: its path under the folder given."""

    files: dict[str, Path] = field(default_factory=dict)
    named: set[str] = field(default_factory=set)  # Given one by one, and not found in a folder.
    skipped: list[str] = field(default_factory=list)
    unlisted: list[Remark] = field(default_factory=list)

    def add(self, name: str, path: Path) -> str:
        name = clean(unicodedata.normalize("NFC", name))
        if (other := self.files.setdefault(name, path)).resolve() != path.resolve():
            raise InputError(
                f"{other} and {path} would both be known as {name!r}. Give their parent folder."
            )
        return name


def is_hidden(name: str) -> bool:
    """Also what macOS adds to a zip file, and the lock that Word leaves beside an open document."""
    return name.startswith((".", "__MACOSX", "~$"))


def find_files(paths: Sequence[Path]) -> FoundFiles:
    found = FoundFiles()
    for path in paths:
        if path.is_dir():
            _walk(path, found)
        elif path.exists():
            found.named.add(found.add(path.name, path))
        else:
            raise InputError(f"{path}: There is no such file or folder.")
    return found


def ingest(project: Project, found: FoundFiles, *, prune: bool = False) -> IngestResult:
    """Add each file that is new or changed. One that cannot be read stops no other."""
    result = IngestResult(skipped=found.skipped, failed=list(found.unlisted))
    shape = "{l_bar}{bar}| {n:.0f}/{total} files [{elapsed}<{remaining}]"
    with tqdm(total=len(found.files), desc="Indexing", bar_format=shape) as bar:
        for number, (name, path) in enumerate(found.files.items()):

            def progress(done: int, total: int, number: int = number) -> None:
                bar.update(number + done / max(total, 1) - bar.n)

            try:
                _ingest_file(project, name, path, result, progress)
            except InputError as error:
                kept = current_documents(project).filter(name=name).exists()
                cause = f"{error} {_KEPT}" if kept else str(error)
                remark = Remark(document=name, cause=cause)
                # Most pictures in a folder of documents have no text, which is no fault.
                if is_picture(name) and not kept and name not in found.named:
                    result.skipped.append(name)
                    result.notices.append(remark)
                else:
                    result.failed.append(remark)
            progress(1, 1)
    if prune and not found.unlisted:  # A folder that could not be listed may still hold its files.
        known = current_documents(project).filter(uploaded=False).values_list("name", flat=True)
        result.retired = sorted(set(known) - found.files.keys())
        retire_documents(project, result.retired)
    _read_again(project, found, result)
    return result


def _walk(folder: Path, found: FoundFiles) -> None:
    def unlisted(error: OSError) -> None:
        found.unlisted.append(Remark(document=clean(error.filename), cause=f"{error.strerror}."))

    for parent, folders, files in os.walk(folder, onerror=unlisted):
        folders[:] = sorted(name for name in folders if not is_hidden(name))
        for path in (Path(parent, n) for n in sorted(files) if not is_hidden(n)):
            name = path.relative_to(folder).as_posix()
            if path.suffix.lower() in SUFFIXES:
                found.add(name, path)
            else:
                found.skipped.append(clean(name))


def _ingest_file(
    project: Project, name: str, path: Path, result: IngestResult, progress: Progress
) -> None:
    try:
        if not path.is_file():
            raise InputError("It is a broken link, or not a regular file.")
        check_limit("max_document_bytes", path.stat().st_size, "The file's size")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{error.strerror}.") from None
    _ingest_version(new_document(project, name, data, uploaded=False), result, progress)


def _ingest_version(document: Document, result: IngestResult, progress: Progress | None) -> None:
    name, same = document.name, unchanged_version(document)
    same = same if same and same.status == Document.Status.READY else None
    known = versions_of(document.project, name).filter(status=Document.Status.READY).exists()
    if (same and is_well_read(same)) or not read_version(document, same=same, progress=progress):
        result.unchanged.append(name)
    else:
        (result.updated if known else result.added).append(name)
    notices = document.notices if document.reader or not same else same.notices
    result.notices += [Remark(document=name, cause=notice) for notice in notices]


def _read_again(project: Project, found: FoundFiles, result: IngestResult) -> None:
    """Give a better reader the kept files that were not among those found, such as uploads."""
    for old in current_documents(project).filter(reader__lt=reader_version()):
        waiting = versions_of(project, old.name).filter(status=Document.Status.PENDING)
        if old.name in found.files or waiting.exists() or not (kept := old.originals.first()):
            continue
        document = new_document(project, old.name, bytes(kept.data), uploaded=old.uploaded)
        try:
            _ingest_version(document, result, None)
        except InputError as error:
            result.notices.append(Remark(document=old.name, cause=f"{error} {_KEPT}"))
