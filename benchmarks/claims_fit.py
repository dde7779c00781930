"""Fit the claim checker's weights, and write them to assistant/claims/weights.json."""

import zlib
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from tqdm import tqdm

from assistant.claims.entailment import examine
from assistant.claims.judges import Judge
from assistant.claims.settings import EVIDENCE_VERSION, WEIGHTS_FILE
from assistant.claims.signals import Signals, gather_signals
from assistant.claims.sources import Sources
from assistant.claims.statements import Statement, find_statements
from assistant.claims.weights import Scorer, Support, Weights, answer_row
from benchmarks.claims_data import DEFAULTS, CachedJudge, Example, public_examples
from benchmarks.claims_short import mixed_examples, squad_examples, written_examples
from calibration.stats import fit_logistic

FOLDS = 5
# What one answer counts for. Sets that are not listed are only scored.
SET_WEIGHTS = {
    "ragtruth qa": 1.0,
    "ragtruth summary": 1.0,
    "begin_wow": 0.15,
    "squad2": 1.0,
    "written": 1.0,
    "mixed": 1.0,
}
# Every set is weighted to this share of supported answers, or the models would learn to tell the
# sets apart by their style. The same number is then the threshold with the best balanced accuracy.
PRIOR = 0.6
PENALTY = 5.0

OVERLAP = {
    *("outside_context", "outside_best", "new_run", "new_phrasing", "new_number", "stray_number"),
    *("new_name", "number_clash", "personal", "question_uncovered", "polarity_clash"),
    *("any_stray_number", "longest_new_run"),
}
ENTAILMENT = {"entailment", "contradiction", "entailment_lead"}
READER = {"reader_agrees", "reader_lead", "reader_differs"}
JOINT = {"unentailed_words", "unentailed_negation", "opposed"}  # Overlap and entailment together.
EVERYTHING = OVERLAP | ENTAILMENT | READER | JOINT | {"conflict"}

BRIEF_CLAIM = [
    *("outside_best", "new_name", "number_clash", "personal"),
    *("entailment", "contradiction", "unentailed_words", "unentailed_negation", "opposed"),
    *("reader_agrees", "reader_lead", "reader_differs", "question_uncovered", "polarity_clash"),
]
LONG_CLAIM = [
    *("outside_context", "outside_best", "new_run", "new_phrasing", "new_number", "stray_number"),
    *("new_name", "entailment", "opposed", "reader_differs"),
]
BRIEF_ANSWER = ["all_claims"]
LONG_ANSWER = ["weakest_claim", "entailment_lead", "any_stray_number", "longest_new_run"]


@dataclass(frozen=True)
class Case:
    example: Example
    signals: Signals
    labels: list[bool | None]  # For each claim, where it is known.

    @property
    def fold(self) -> int:
        return zlib.crc32(self.example.source_id.encode()) % FOLDS


def all_examples() -> list[Example]:
    return public_examples() + squad_examples() + written_examples() + mixed_examples()


def make_cases(examples: Sequence[Example], judge: Judge) -> list[Case]:
    """A case for each answer that claims something."""
    cases = []
    for example in tqdm(examples, "Checking", disable=None):
        question = " ".join(example.question.split())
        if statements := find_statements(question, example.answer):
            findings = examine(question, statements, Sources(example.sources), judge)
            labels = [_label(example, statement, len(statements)) for statement in statements]
            cases.append(Case(example, gather_signals(findings), labels))
    return cases


def _label(example: Example, claim: Statement, claims: int) -> bool | None:
    if example.spans:
        return not any(start < claim.end and claim.start < end for start, end in example.spans)
    return example.supported if example.supported or claims == 1 else None


def fit_weights(cases: Sequence[Case], allowed: Collection[str] = EVERYTHING) -> Weights:
    cases = [case for case in cases if case.example.set in SET_WEIGHTS]
    sizes = Counter(case.example.set for case in cases)
    classes = Counter((case.example.set, case.example.supported) for case in cases)
    weights = np.array(
        [
            SET_WEIGHTS[e.set]
            * sizes[e.set]
            / classes[e.set, e.supported]
            * (PRIOR if e.supported else 1 - PRIOR)
            for e in (case.example for case in cases)
        ]
    )
    brevity = np.array([case.signals.brevity for case in cases])
    in_conflict = [
        label
        for case in cases
        for row, label in zip(case.signals.claims, case.labels, strict=True)
        if row["conflict"] and label is not None
    ]
    laplace = (sum(in_conflict) + 1) / (len(in_conflict) + 2)
    kept = {*allowed, "all_claims", "weakest_claim"}.__contains__
    brief, long = (
        _fit_scorer(cases, list(weights * share), [*filter(kept, claim)], [*filter(kept, answer)])
        for share, claim, answer in (
            (brevity, BRIEF_CLAIM, BRIEF_ANSWER),
            (1 - brevity, LONG_CLAIM, LONG_ANSWER),
        )
    )
    cap = laplace if "conflict" in allowed else 1 - 1e-9
    return Weights(brief=brief, long=long, threshold=PRIOR, conflict_support=cap)


def _fit_scorer(
    cases: Sequence[Case], weights: list[float], of_claim: list[str], of_answer: list[str]
) -> Scorer:
    cases = [case for case, weight in zip(cases, weights, strict=True) if weight]
    weights = [weight for weight in weights if weight]
    labelled = [
        (row, label, weight)
        for case, weight in zip(cases, weights, strict=True)
        for row, label in zip(case.signals.claims, case.labels, strict=True)
        if label is not None
    ]
    rows, labels, counts = zip(*labelled, strict=True)
    claim = fit_logistic(
        rows, labels, weights=counts, signals=of_claim, penalty=PENALTY, curved=False
    )
    supports = iter(claim.predict([row for case in cases for row in case.signals.claims]).tolist())
    answer = fit_logistic(
        [answer_row(case.signals, [*islice(supports, len(case.labels))]) for case in cases],
        [case.example.supported for case in cases],
        weights=weights,
        signals=of_answer,
        penalty=PENALTY,
        curved=False,
    )
    return Scorer(claim=claim, answer=answer)


def cross_validate(cases: Sequence[Case], allowed: Collection[str] = EVERYTHING) -> list[Support]:
    """Each case's support, from weights that were fitted without its source."""
    fits = [fit_weights([c for c in cases if c.fold != fold], allowed) for fold in range(FOLDS)]
    return [fits[case.fold].score(case.signals) for case in cases]


def main() -> None:
    cases = make_cases([e for e in all_examples() if e.set in SET_WEIGHTS], CachedJudge())
    provenance = {
        "made_by": "python -m benchmarks.claims_fit",
        "method": "Ridge logistic regressions, for claims and then for answers.",
        "settings": DEFAULTS.model_dump(),
        "evidence_version": EVIDENCE_VERSION,
        "answers": dict(Counter(case.example.set for case in cases)),
        "set_weights": SET_WEIGHTS,
        "share_supported": PRIOR,
        "labels": {
            "ragtruth": "By its annotators (Niu et al., ACL 2024; MIT).",
            "begin_wow": "By its raters (Dziri et al., TACL 2022; CC BY 4.0).",
            "squad2": "Derived from its answers (Rajpurkar et al., ACL 2018; CC BY-SA 4.0).",
            "written, mixed": "Model-written and model-labelled (benchmarks/claims_written.txt).",
        },
    }
    weights = fit_weights(cases).model_copy(update={"provenance": provenance})
    Path(str(WEIGHTS_FILE)).write_text(weights.model_dump_json(indent=1) + "\n")
    print(f"Fitted on {len(cases):,} answers.")


if __name__ == "__main__":
    main()
