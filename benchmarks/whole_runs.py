"""Ask the sets that call for whole answers, and grade each draft as its set defines."""

from functools import cache
from typing import Any

from tqdm import tqdm

from assistant.answers.records import Draft
from assistant.answers.settings import PipelineSettings, Preset
from assistant.evaluation.grading import holds_facts, word_recall
from benchmarks.answering_runs import Library, Result, questions
from benchmarks.model_cache import cached_models

WORKPLACE_SETS = ("staff_handbook", "software_docs", "tv_manual")
SETTINGS: dict[Preset, PipelineSettings] = {
    "whole": PipelineSettings(),
    "multilingual": PipelineSettings(languages=["es"]),
}
SAMPLES = {"xquad_es": 250}
REFERENCE_SHARE = 0.7


@cache
def whole_results(name: str, preset: Preset = "whole") -> list[Result]:
    """Turns that are vague or partly answerable are left out: no draft is plainly right."""
    rows = questions(name)[: SAMPLES.get(name)]
    rows = [row for row in rows if row.get("answerability") not in ("partial", "underspecified")]
    with cached_models():
        library = Library.of_set(name, SETTINGS[preset])
        drafts = [
            library.ask(row["question"], earlier=earlier_questions(row))
            for row in tqdm(rows, name, disable=None)
        ]
    return [_graded(row, draft) for row, draft in zip(rows, drafts, strict=True)]


def earlier_questions(row: dict[str, Any]) -> list[str]:
    return [turn["content"] for turn in row.get("history", []) if turn["role"] == "user"]


def is_whole(row: dict[str, Any], text: str | None) -> bool:
    if not (text and row["answers"]):
        return False
    if "section" in row:  # Its reference is several of the manual's sentences.
        return word_recall(text, row["answers"][0]) >= REFERENCE_SHARE
    return holds_facts(text, row.get("facts") or [row["answers"]])


def _graded(row: dict[str, Any], draft: Draft) -> Result:
    own = draft.citations[: len(draft.citations) - len(draft.rivals)]
    if "docs" in row:  # Its references are paraphrases.
        correct = bool(row["answers"]) and any(cited.document in row["docs"] for cited in own)
    else:
        correct = is_whole(row, draft.text)
    return Result(
        id=row["id"],
        doc=row.get("doc", ""),
        evidence=draft.evidence,
        correct=correct,
        vetoes=list(draft.vetoes),
        has_draft=draft.text is not None,
        answerable=bool(row["answers"]),
        words=len((draft.text or "").split()),
    )
