"""Adding files and folders from disk."""

import os
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel
from tqdm import tqdm

from assistant.documents.formats import SUFFIXES, is_picture, read_document
from assistant.documents.versions import (
    Progress,
    index_document,
    new_document,
    retire_documents,
    unchanged_version,
    versions_of,
)
from assistant.models import Document
from assistant.search.library import current_documents
from calibration.models import Project
from sprout_core.errors import InputError
from sprout_core.limits import check_limit
from sprout_core.strings import clean


class Remark(BaseModel):
    document: str
    cause: str


class IngestResult(BaseModel):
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
                cause = f"{error} Its earlier version stays in use." if kept else str(error)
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
    return result


def _walk(folder: Path, found: FoundFiles) -> None:
    def unlisted(error: OSError) -> None:
        found.unlisted.append(Remark(document=clean(error.filename), cause=f"{error.strerror}."))

    for parent, folders, files in os.walk(folder, onerror=unlisted):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        # Hidden files, and the lock files that Word leaves beside an open document.
        for path in (Path(parent, n) for n in sorted(files) if not n.startswith((".", "~$"))):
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
    document = new_document(project, name, data, uploaded=False)
    same = unchanged_version(document)
    if same and same.status == Document.Status.READY:
        result.unchanged.append(name)
        return
    content = read_document(name, data)
    known = versions_of(project, name).filter(status=Document.Status.READY).exists()
    index_document(document, content, progress=progress)
    (result.updated if known else result.added).append(name)
    result.notices += [Remark(document=name, cause=notice) for notice in content.notices]
