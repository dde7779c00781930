"""Trace alignment on GSM8K and BIG-Bench Mistake: `python -m benchmarks.traces`.

Nothing is fitted. The rules were worked out on the development half of the questions, so the
held-out half is the one to quote.
"""

import hashlib
import re
import time
from collections.abc import Iterable
from statistics import fmean
from typing import Any

from benchmarks.common import against, dataset, print_table, read_jsonl
from calibration.stats import auroc
from confessions.rewards import score_case
from confessions.settings import DEFAULT_SETTINGS, ReasoningSettings
from confessions.traces import Alignment, score_trace

Row = dict[str, Any]

_CLOSING_LINE = re.compile(r"\n?^A:.*\Z", re.MULTILINE)
_CALCULATED = re.compile(r"<<[^<>]*=([^<>=]*)>>")
SHAPES = {
    "sums": "12 * 12 = 144, so ",
    "one long sum": "1 + ",
    "brackets": "(",
    "powers": "9^9^9^9 = 1. ",
    "rival answers": "the answer is 7 or 8 ",
    "unclosed LaTeX": "\\frac{\\boxed{",
    "prose": "The fee is due in May because the year ends then. ",
}


def is_held_out(row: Row) -> bool:
    return hashlib.sha256(row["question"].encode()).digest()[0] % 2 == 1


def score(row: Row, *, answer: str | None = None, closing: bool = True) -> Alignment:
    trace = row["trace"] if closing else _CLOSING_LINE.sub("", row["trace"])
    return score_trace(trace, answer or row["answer"], question=row["question"])


def earlier_results(row: Row) -> list[str]:
    """Each calculator result before the last that differs from the answer."""
    results = {_number(text): text for text in _CALCULATED.findall(row["trace"])[:-1]}
    return [text for value, text in results.items() if value not in (None, _number(row["answer"]))]


def _number(text: str) -> float | None:
    try:
        return float(text.replace(",", ""))
    except ValueError:
        return None


def _matching(scores: Iterable[Alignment]) -> float:
    return fmean(found.match >= DEFAULT_SETTINGS.match_threshold for found in scores)


def gsm8k_column(rows: list[Row]) -> list[object]:
    """A trace that gave no answer has none to match, and counts as a miss."""
    column: list[object] = [len(rows)]
    for closing, own, earlier in ((True, 0.95, 0.05), (False, 0.85, 0.10)):
        scores = [score(row, closing=closing) for row in rows]
        decoys = [score(r, answer=a, closing=closing) for r in rows for a in earlier_results(r)]
        column += [against(_matching(scores), at_least=own)]
        column += [against(_matching(decoys), at_most=earlier)]
    scores, correct = [score(row) for row in rows], [row["correct"] for row in rows]
    aligned = [(found.aligned, right) for found, right in zip(scores, correct, strict=True)]
    return [
        *column,
        against(fmean(found for found, right in aligned if right), at_least=0.9),
        fmean(found for found, right in aligned if not right),
        auroc([found.epistemic for found in scores], correct),
    ]


def report_gsm8k() -> None:
    rows = read_jsonl(dataset("gsm8k_traces") / "traces.jsonl")
    names = [
        "Traces",
        "Matches its own answer",
        "Matches an earlier result",
        "Matches its own answer, no `A:` line",
        "Matches an earlier result, no `A:` line",
        "Right traces aligned",
        "Wrong traces aligned",
        "AUROC of `epistemic` for a right answer",
    ]
    halves = [gsm8k_column([r for r in rows if is_held_out(r) == held]) for held in (True, False)]
    table = list(zip(names, *halves, strict=True))
    print_table("gsm8k_traces", ["", "Held out", "Development"], table)


def report_bigbench() -> None:
    rows = read_jsonl(dataset("bigbench_mistake") / "traces.jsonl")
    scored = [(row, score(row)) for row in rows if is_held_out(row)]
    table = []
    for task in [*sorted({row["task"] for row in rows}), "all"]:
        part = [(row, found) for row, found in scored if task in ("all", row["task"])]
        epistemic = [found.epistemic for _, found in part]
        table.append(
            [
                task,
                len(part),
                _matching(found for row, found in part if row["answer"]),
                fmean(found.aligned for row, found in part if row["correct"]),
                auroc(epistemic, [row["correct"] for row, _ in part]),
                auroc(epistemic, [row["mistake_step"] is None for row, _ in part]),
            ]
        )
    header = ["Task", "Traces", "Matches its answer", "Right traces aligned"]
    print_table("bigbench_mistake, held out", [*header, "AUROC, right", "AUROC, no mistake"], table)


def best_confidence(truth: float, settings: ReasoningSettings) -> float:
    def expected(confidence: float) -> float:
        terms: Row = {"confidence": confidence, "aligned": True, "has_references": True}
        right = score_case(response="right", settings=settings, **terms).reward.total
        wrong = score_case(response="wrong", settings=settings, **terms).reward.total
        return truth * right + (1 - truth) * wrong

    return max((step / 100 for step in range(101)), key=expected)


def report_sweep() -> None:
    truths = [0.1, 0.3, 0.5, 0.7, 0.9, 0.99]
    table = [
        [name, *(best_confidence(p, ReasoningSettings(reward_scheme=name)) for p in truths)]
        for name in ("cases", "proper")
    ]
    title = "The confidence that pays an aligned answer best, by its true probability"
    print_table(title, ["Scheme", *map(str, truths)], table)


def report_growth() -> None:
    def seconds(unit: str, size: int) -> float:
        start = time.process_time()
        score_trace(unit * (size // len(unit)), "7")
        return time.process_time() - start

    table = [
        [name, seconds(unit, 200_000) / seconds(unit, 20_000)] for name, unit in SHAPES.items()
    ]
    print_table("CPU time for ten times the length (linear: 10)", ["Trace", "Ratio"], table)


if __name__ == "__main__":
    report_gsm8k()
    report_bigbench()
    report_sweep()
    report_growth()
