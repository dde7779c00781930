"""How well claim checking tells supported answers from others, on folds split by source."""

import argparse
from collections import Counter
from collections.abc import Sequence

import numpy as np

from benchmarks.claims_data import CachedJudge, Example
from benchmarks.claims_fit import (
    ENTAILMENT,
    EVERYTHING,
    JOINT,
    OVERLAP,
    PRIOR,
    READER,
    SET_WEIGHTS,
    Case,
    all_examples,
    cross_validate,
    make_cases,
)
from benchmarks.common import against, print_table
from calibration.stats import auroc, expected_calibration_error
from calibration.stats.inputs import Bools, Floats

TARGETS = {"ragtruth qa": 0.78, "ragtruth summary": 0.68, "begin_wow": 0.80}
ABLATIONS = {
    "Overlap": OVERLAP,
    "Entailment": ENTAILMENT,
    "Reader": READER,
    "Overlap and reader": OVERLAP | READER,
    "Overlap and entailment": OVERLAP | ENTAILMENT | JOINT,
    "All three": EVERYTHING,
}
RESAMPLES = 500


def balanced_accuracy(support: Floats, truth: Bools) -> float:
    passed = support >= PRIOR
    return float(passed[truth].mean() + (~passed[~truth]).mean()) / 2


def interval(cases: Sequence[Case], support: Floats, truth: Bools) -> str:
    """A 95% bootstrap interval that draws whole sources, whose answers are alike."""
    sources = np.array([case.example.source_id for case in cases])
    groups = [np.flatnonzero(sources == source) for source in np.unique(sources)]
    draws = np.random.default_rng(0).integers(len(groups), size=(RESAMPLES, len(groups)))
    samples = (np.concatenate([groups[group] for group in draw]) for draw in draws)
    scores = [balanced_accuracy(support[rows], truth[rows]) for rows in samples]
    return "{:.2f} to {:.2f}".format(*np.quantile(scores, [0.025, 0.975]))


def first_of_each(examples: Sequence[Example], limit: int | None) -> list[Example]:
    seen: Counter[str] = Counter()
    kept = []
    for example in examples:
        seen[example.set] += 1
        if limit is None or example.set in SET_WEIGHTS or seen[example.set] <= limit:
            kept.append(example)
    return kept


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limit", type=int, help="sample the sets that are scored but not fitted")
    examples = first_of_each(all_examples(), parser.parse_args().limit)
    cases = make_cases(examples, CachedJudge())
    given = Counter(example.set for example in examples)
    names = np.array([case.example.set for case in cases])
    truth = np.array([case.example.supported for case in cases])
    vetoed = np.array([any(row["conflict"] for row in case.signals.claims) for case in cases])
    supports = {name: cross_validate(cases, allowed) for name, allowed in ABLATIONS.items()}
    scores = {name: np.array([s.answer for s in found]) for name, found in supports.items()}

    accuracy, marks = [], []
    for name in sorted(given, key=lambda name: name not in TARGETS):
        rows = np.flatnonzero(names == name)
        support, right, own = scores["All three"][rows], truth[rows], [cases[row] for row in rows]
        score = balanced_accuracy(support, right)
        accuracy.append(
            [
                name,
                len(rows),
                given[name] - len(rows),
                against(score, at_least=TARGETS[name]) if name in TARGETS else score,
                interval(own, support, right),
                auroc(support, right),
                expected_calibration_error(support, right),
            ]
        )
        claims = [
            (chance, label)
            for row in rows
            for chance, label in zip(
                supports["All three"][row].claims, cases[row].labels, strict=True
            )
            if label is not None
        ]
        marks.append(
            [
                name,
                auroc(*zip(*claims, strict=True)),
                f"{vetoed[rows][right].sum()} of {right.sum()}",
                f"{vetoed[rows][~right].sum()} of {(~right).sum()}",
            ]
        )
    print_table(
        f"Answers, at one threshold of {PRIOR}",
        ["Set", "Scored", "Not applicable", "Balanced accuracy", "95% interval", "AUROC", "ECE"],
        accuracy,
    )
    print_table(
        "Claims, and answers with a contradicted one",
        ["Set", "Claims' AUROC", "Vetoed though supported", "Vetoed and unsupported"],
        marks,
    )
    shown = [*TARGETS, "squad2", "written"]
    print_table(
        "AUROC with only some signals",
        ["Signals", *shown],
        [
            [signals, *(auroc(score[names == name], truth[names == name]) for name in shown)]
            for signals, score in scores.items()
        ],
    )


if __name__ == "__main__":
    main()
