"""Ask a question set of its own documents, and cache what came of each question."""

import hashlib
import json
from dataclasses import asdict, dataclass
from typing import Any

from tqdm import tqdm

from assistant.answers.records import Draft
from assistant.answers.settings import PipelineSettings, answering_fingerprint
from assistant.answers.short import write_draft
from assistant.documents.formats import read_document
from assistant.search.index import MemoryIndex
from assistant.search.passages import index_passages
from assistant.search.records import Passage
from benchmarks.common import CACHE, dataset, read_jsonl
from benchmarks.short_grading import is_right_by_f1

SETS = ("squad2", "clapnq", "covidqa")
DEFAULTS = PipelineSettings()


@dataclass(frozen=True)
class Result:
    id: str
    doc: str
    evidence: dict[str, float]
    correct: bool
    vetoes: list[str]
    has_draft: bool
    answerable: bool


class Library:
    """Files indexed in memory, as a project would hold them."""

    def __init__(self, files: dict[str, bytes], settings: PipelineSettings = DEFAULTS) -> None:
        self.settings = settings
        self.passages: list[Passage] = []
        self.texts: dict[str, str] = {}
        rows = []
        for name, data in tqdm(files.items(), "Indexing", disable=None, leave=False):
            document = read_document(name, data)
            self.texts[name] = document.text
            for cut in index_passages(document, settings):
                rows.append((len(rows), cut.vector, cut.terms))
                self.passages.append(
                    Passage(
                        id=rows[-1][0],
                        document=name,
                        start=cut.start,
                        text=document.text[cut.start : cut.end],
                        heading=cut.heading,
                        sentences=cut.sentences,
                    )
                )
        self.index = MemoryIndex(rows)

    @classmethod
    def of_set(cls, name: str) -> "Library":
        return cls({path.name: path.read_bytes() for path in sorted(dataset(name).glob("docs/*"))})

    def ask(self, question: str, language: str | None = None) -> Draft:
        return write_draft(question, self.index, self.fetch, self.settings, language=language)

    def fetch(self, ids: list[int]) -> list[Passage]:
        return [self.passages[number] for number in ids]


def questions(name: str) -> list[dict[str, Any]]:
    """The set in a fixed random order, so that its first rows are a fair sample."""
    rows = read_jsonl(dataset(name) / "questions.jsonl")
    return sorted(rows, key=lambda row: hashlib.sha256(row["id"].encode()).digest())


def results(name: str, limit: int | None = None) -> list[Result]:
    """A result for each question, or for a sample of `limit`. An interrupted run resumes."""
    path = CACHE / f"answering-{name}-{answering_fingerprint(DEFAULTS)}.jsonl"
    # What follows the last line break is nothing, or a line that an interruption cut short.
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    known = {result.id: result for result in (Result(**json.loads(line)) for line in lines)}
    rows = questions(name)[:limit]
    if missing := [row for row in rows if row["id"] not in known]:
        library = Library.of_set(name)
        CACHE.mkdir(exist_ok=True)
        with path.open("w", buffering=1) as cache:
            cache.writelines(f"{line}\n" for line in lines)
            for row in tqdm(missing, name, disable=None):
                known[row["id"]] = graded(row, library.ask(row["question"]))
                cache.write(json.dumps(asdict(known[row["id"]])) + "\n")
    return [known[row["id"]] for row in rows]


def graded(row: dict[str, Any], draft: Draft) -> Result:
    quote = draft.citations[0].quote if draft.citations else None
    return Result(
        id=row["id"],
        doc=row.get("doc", ""),
        evidence=draft.evidence,
        correct=is_right_by_f1(draft.text, quote, row["answers"], row.get("evidence", [])),
        vetoes=list(draft.vetoes),
        has_draft=draft.text is not None,
        answerable=bool(row["answers"]),
    )
