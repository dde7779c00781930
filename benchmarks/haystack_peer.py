"""`ask` beside Haystack's extractive pipeline: CPU time, and drafts right."""

import argparse
import os
import time
from collections.abc import Callable
from typing import Any

import benchmarks.installation  # noqa: F401

# isort: split
import numpy as np
from scipy.stats import binomtest
from tqdm import tqdm

from assistant.decisions.ask import ask
from assistant.documents.ingest import find_files, ingest
from assistant.kinds.projects import save_project
from assistant.kinds.requests import AskRequest
from assistant.models import Passage
from benchmarks.answering_runs import questions, results
from benchmarks.common import CACHE, against, dataset, print_table, read_jsonl
from benchmarks.short_grading import is_right_by_f1
from calibration.models import Project
from calibration.models.digests import to_json

SET = "squad2"
EMBEDDER, READER, TOP = "sentence-transformers/all-MiniLM-L6-v2", "deepset/roberta-base-squad2", 3
TIMED_QUESTIONS = 40

Peer = Callable[[str], str | None]


def haystack_peers(project: Project) -> tuple[Peer, Peer]:
    """The pipeline on passages from its own default splitter, and on Sprout's shorter ones."""
    os.environ["HAYSTACK_TELEMETRY_ENABLED"] = "False"
    import torch
    from haystack import Document
    from haystack.components.preprocessors import DocumentSplitter

    torch.set_num_threads(1)
    files = [Document(content=path.read_text()) for path in sorted(dataset(SET).glob("docs/*"))]
    ours = Passage.objects.filter(document__project=project).values_list("text", flat=True)
    return (
        _pipeline(DocumentSplitter().run(files)["documents"]),
        _pipeline([Document(content=text) for text in sorted(set(ours))]),
    )


def _pipeline(passages: list[Any]) -> Peer:
    from haystack import Pipeline
    from haystack.components.retrievers.in_memory import InMemoryEmbeddingRetriever
    from haystack.document_stores.in_memory import InMemoryDocumentStore
    from haystack_integrations.components.embedders import sentence_transformers as embedders
    from haystack_integrations.components.readers.transformers import TransformersExtractiveReader

    embedder = embedders.SentenceTransformersDocumentEmbedder(model=EMBEDDER, progress_bar=False)
    embedder.warm_up()
    store = InMemoryDocumentStore()
    store.write_documents(embedder.run(passages)["documents"])
    pipeline = Pipeline()
    pipeline.add_component(
        "embed", embedders.SentenceTransformersTextEmbedder(model=EMBEDDER, progress_bar=False)
    )
    pipeline.add_component("retrieve", InMemoryEmbeddingRetriever(store, top_k=TOP))
    # A draft is the best span, however poor, so the peer may not answer "no answer" either.
    pipeline.add_component(
        "read", TransformersExtractiveReader(model=READER, top_k=1, no_answer=False)
    )
    pipeline.connect("embed.embedding", "retrieve.query_embedding")
    pipeline.connect("retrieve.documents", "read.documents")

    def answer(question: str) -> str | None:
        found = pipeline.run({"embed": {"text": question}, "read": {"query": question}})
        return next((best.data for best in found["read"]["answers"]), None)

    return answer


def peer_right(peer: Peer, rows: list[dict[str, Any]]) -> np.ndarray:
    path = CACHE / f"haystack-{SET}.jsonl"
    drafts = {row["id"]: row["draft"] for row in read_jsonl(path)} if path.exists() else {}
    CACHE.mkdir(exist_ok=True)
    # Any draft for an unanswerable question is wrong, so those need not be asked.
    missing = [row for row in rows if row["answers"] and row["id"] not in drafts]
    with path.open("a", buffering=1) as cache:
        for row in tqdm(missing, "Haystack", disable=None):
            drafts[row["id"]] = peer(row["question"])
            cache.write(to_json({"id": row["id"], "draft": drafts[row["id"]]}) + "\n")
    return np.array(
        [is_right_by_f1(drafts.get(row["id"]), None, row["answers"], []) for row in rows]
    )


def cpu_seconds(askers: list[Callable[[str], object]], asked: list[str]) -> np.ndarray:
    """Each takes every question in turn, so that a busy machine slows all alike."""
    spent = np.zeros(len(askers))
    for number, question in enumerate(["What loads the models?", *asked]):
        for place, asker in enumerate(askers):
            start = time.process_time()
            asker(question)
            spent[place] += (time.process_time() - start) * bool(number)
    return spent


def main(limit: int) -> None:
    project = save_project("peer", actor="benchmark")
    ingest(project, find_files([dataset(SET) / "docs"]))
    peers, rows = haystack_peers(project), questions(SET)[:limit]
    ours = np.array([result.correct for result in results(SET, limit)])
    theirs = peer_right(peers[0], rows)
    own, usual, shorter = cpu_seconds(
        [lambda question: ask(project, AskRequest(question=question)), *peers],
        [row["question"] for row in rows[:TIMED_QUESTIONS]],
    )
    wins, losses = int((ours & ~theirs).sum()), int((theirs & ~ours).sum())
    figures = {
        "Sprout's CPU time over Haystack's": against(own / usual, at_most=0.2),
        "The same, with Haystack on Sprout's shorter passages": against(own / shorter, at_most=0.2),
        "Drafts right, against Haystack's": against(
            float(ours.mean()), at_least=round(float(theirs.mean()), 3)
        ),
        "Right for Sprout alone, and for Haystack alone": f"{wins} and {losses}",
        "McNemar's exact p": f"{binomtest(wins, wins + losses).pvalue:.1g}",
    }
    title = f"{len(rows):,} {SET} questions, {TIMED_QUESTIONS} of them timed"
    print_table(title, ["", ""], list(figures.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limit", type=int, default=1000, help="how many questions to grade")
    os.environ["SPROUT_THREADS"] = "1"
    main(parser.parse_args().limit)
