"""False certificates in simulated projects, and how fast a broken promise is revoked."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from benchmarks.common import against, print_table
from calibration.stats import certify_threshold, choose_calibrator, first_alarm, risk_coverage
from calibration.stats.calibrators import Weakest
from calibration.stats.evidence import Columns
from calibration.stats.inputs import Floats

MAX_ERROR, ABSTAIN, PROJECTS, TRAFFIC = 0.1, 0.5, 1000, 50_000

# The true chance of an error, from a draft's quality: a standard normal that the signals reveal.
WORLDS: dict[str, Callable[[Floats], Floats]] = {
    "Errors fall smoothly with the score": lambda quality: expit(-1.8 - 1.5 * quality),
    "Errors fall slowly through 10%": lambda quality: expit(-2.1 - 0.3 * quality),
    "10.1% wrong at every score": lambda quality: np.full(len(quality), 0.101),
    "2% wrong at the top, then 14%": lambda quality: np.where(quality > 0.6, 0.02, 0.14),
    "Wrong again at the very top": lambda quality: np.where(abs(quality) < 1.1, 0.05, 0.25),
}


def project(world: str, seed: int, audits: int, flagged: int = 0) -> tuple[bool, bool, bool]:
    """Whether the project is certified, falsely so, and whether the naive threshold fails.

    It has `audits` fair labels, and `flagged` verdicts on answers that the first Policy flagged.
    """
    random = np.random.default_rng([seed, list(WORLDS).index(world)])
    lone, tied = seed % 2 == 0, seed % 4 < 2
    quality = random.normal(size=2 * TRAFFIC)  # The past, then the future that judges it.
    error = WORLDS[world](quality)
    score = expit(1.5 + quality)
    signals = {"stated": np.round(score * 20) / 20 if tied else score}
    if not lone:
        signals["support"] = quality + random.normal(size=len(quality))
    eligible = random.random(len(quality)) > 0.05
    correct = random.random(len(quality)) > error

    warned = (signals["stated"] >= ABSTAIN) & ((signals["stated"] < 0.75) | ~eligible)
    fair = np.arange(audits)
    judged = np.concatenate([fair, audits + np.flatnonzero(warned[audits:TRAFFIC])[:flagged]])
    # A lone stated confidence trains and certifies on every label; otherwise the folds stay apart.
    trains = random.random(len(quality)) < (1 if lone else 0.25)
    train, test = judged[trains[judged]], fair if lone else fair[~trains[fair]]
    rows = [{name: float(column[row]) for name, column in signals.items()} for row in train]
    fit = choose_calibrator(rows, correct[train], default=Weakest(signals=["stated"])).calibrator
    confidence = fit.predict_columns(Columns(len(quality), signals))
    scores = signals["stated"] if lone else confidence
    certificate = certify_threshold(
        scores[test],
        correct[test],
        eligible=eligible[test],
        floor=None if lone else ABSTAIN,
        usable=(lambda found: fit.predict_scores(found) >= ABSTAIN) if lone else None,
    )
    answerable = eligible & (confidence >= ABSTAIN)
    seen = test[answerable[test]]
    curve = risk_coverage(scores[seen], correct[seen])
    naive = curve.thresholds[curve.risk <= MAX_ERROR].min(initial=np.inf)

    def broken(threshold: float | None) -> bool:
        answered = error[TRAFFIC:][(answerable & (scores >= threshold))[TRAFFIC:]]
        return bool(len(answered) and answered.mean() > MAX_ERROR)

    certified = certificate.certified
    return certified, certified and broken(certificate.threshold), broken(naive)


def false_certificates() -> None:
    each = PROJECTS // len(WORLDS)
    header = ["Projects", "Certified", "False certificates", "Naive threshold fails"]

    def total(results: list[tuple[bool, bool, bool]]) -> list[object]:
        certified, false, naive = np.sum(results, axis=0).tolist()
        whole = len(results) == PROJECTS
        return [len(results), certified, against(false, at_most=64) if whole else false, naive]

    found = {w: [project(w, n, (300, 1000, 3000)[n % 3]) for n in range(each)] for w in WORLDS}
    found["All"] = [result for results in found.values() for result in results]
    print_table(
        "Simulated projects: fit, then certify (10% error, 95% confidence)",
        ["Truth", *header],
        [[world, *total(results)] for world, results in found.items()],
    )
    print_table(
        "The same, when reviewers judge 3 audit draws and 9 flagged answers a day",
        ["Night", *header],
        [
            [
                night,
                *total([project(w, n, 3 * night, 9 * night) for w in WORLDS for n in range(each)]),
            ]
            for night in (30, 120, 365)
        ],
    )


def revocation(runs: int = 1000) -> None:
    random = np.random.default_rng(0)
    rows = []
    for before in (0.0, 0.05, 0.1):
        rates = np.repeat([before, 0.3], [5000, 1000])
        alarms = [first_alarm(random.random(6000) < rates, max_error=0.1) for _ in range(runs)]
        delays = [np.inf if at is None else at - 4999 for at in alarms]
        early = float(np.mean([delay <= 0 for delay in delays]))
        median = float(np.median([delay for delay in delays if delay > 0]))
        rows.append([f"{before:.0%}", against(early, at_most=0.05), against(median, at_most=100)])
    print_table(
        f"Revocation: 5,000 verdicts, then 30% error ({runs:,} runs)",
        ["Error before", "Share alarming before the jump", "Median verdicts to revoke"],
        rows,
    )


if __name__ == "__main__":
    false_certificates()
    revocation()
