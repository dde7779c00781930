"""Fit the model of whether an answer addresses its question: assistant/answers/relevance.json."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from assistant.answers.relevance import FIT_FILE, RelevanceFit, likeness
from assistant.claims.settings import ClaimSettings
from benchmarks.common import dataset, read_jsonl
from benchmarks.model_cache import cached_models
from calibration.stats import auroc, fit_logistic

SET = "software_docs"
# Of the answers that their passages support, an LLM's are mostly to the question asked.
SHARE_TO_THE_POINT = 0.8


def others_answer(row: dict[str, Any], rows: Sequence[dict[str, Any]]) -> str | None:
    """The reference of another question on the same document, which is the hardest to tell."""
    others = [
        other["answers"][0]
        for other in rows
        if other is not row and other["answers"]
        if other["document"] == row["document"]
    ]
    return random.Random(row["id"]).choice(others) if others else None


def main() -> None:
    rows = read_jsonl(dataset(SET) / "questions.jsonl")
    pairs = [
        (row["question"], answer, own)
        for row in rows
        if row["answers"] and "history" not in row
        for answer, own in ((row["answers"][0], True), (others_answer(row, rows), False))
        if answer
    ]
    with cached_models():
        signals = [likeness(question, answer, ClaimSettings()) for question, answer, _ in pairs]
    labels = [own for *_, own in pairs]
    weights = [2 * (SHARE_TO_THE_POINT if own else 1 - SHARE_TO_THE_POINT) for own in labels]
    calibrator = fit_logistic(signals, labels, weights=weights, curved=False)
    provenance = {
        "made_by": "python -m benchmarks.written_fit",
        "method": "A question's own reference, against another's on the same document.",
        "labels": f"{len(pairs)} pairs from {SET}. Model-written and model-labelled.",
        "share_to_the_point": SHARE_TO_THE_POINT,
    }
    fit = RelevanceFit(calibrator=calibrator, provenance=provenance)
    Path(str(FIT_FILE)).write_text(fit.model_dump_json(indent=1) + "\n")
    print(f"AUROC on the rows fitted: {auroc(calibrator.predict(signals), labels):.2f}")


if __name__ == "__main__":
    main()
