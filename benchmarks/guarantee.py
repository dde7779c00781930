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


def project(world: str, seed: int) -> tuple[bool, bool, bool]:
    """Whether the project is certified, falsely so, and whether the naive threshold fails."""
    random = np.random.default_rng([seed, list(WORLDS).index(world)])
    labels, lone, tied = int(random.choice([300, 1000, 3000])), seed % 2 == 0, seed % 4 < 2
    quality = random.normal(size=labels + TRAFFIC)
    error = WORLDS[world](quality)
    score = expit(1.5 + quality)
    signals = {"stated": np.round(score * 20) / 20 if tied else score}
    if not lone:
        signals["support"] = quality + random.normal(size=len(quality))
    eligible = random.random(len(quality)) > 0.05
    correct = random.random(labels) > error[:labels]

    # A lone stated confidence trains and certifies on every label; otherwise the folds stay apart.
    train = np.flatnonzero(random.random(labels) < (1 if lone else 0.25))
    test = train if lone else np.setdiff1d(np.arange(labels), train)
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
        answered = error[labels:][(answerable & (scores >= threshold))[labels:]]
        return bool(len(answered) and answered.mean() > MAX_ERROR)

    certified = certificate.certified
    return certified, certified and broken(certificate.threshold), broken(naive)


def false_certificates() -> None:
    each = PROJECTS // len(WORLDS)
    counts = {w: np.sum([project(w, seed) for seed in range(each)], axis=0) for w in WORLDS}
    certified, false, naive = np.sum(list(counts.values()), axis=0).tolist()
    print_table(
        "Simulated projects: fit, then certify (10% error, 95% confidence)",
        ["Truth", "Projects", "Certified", "False certificates", "Naive threshold fails"],
        [[world, each, *found] for world, found in counts.items()]
        + [["All", PROJECTS, certified, against(false, at_most=64), naive]],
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
