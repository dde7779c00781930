"""What a project's Report comes to, in plain words."""

from collections.abc import Iterator
from typing import Literal

from calibration.cards.render.trust import trust
from calibration.reports.drift import shift_name
from calibration.reports.schema import FullFigures, ReportDetail
from calibration.reports.slices import slice_name
from sprout_core.text.wording import between, counted, number, share, some


def verdict(report: ReportDetail) -> tuple[Literal["good", "caution", "bad"], str]:
    """A tone, and one sentence on whether to trust the project."""
    status = report.policy.guarantee.status
    if status == "revoked":
        return "bad", "Do not rely on its answers: audits found too many of them wrong."
    if status == "stale":
        return "bad", "Do not rely on its confidences: they were fitted to another pipeline."
    if status == "uncertified":
        if not report.headline.labels:
            return "caution", "It is too early to tell: no fair sample has been reviewed."
        return "caution", "Check its answers before you rely on them: no error rate is certified."
    drifted = any(shift.drifted for shift in report.drift.shifts)
    if drifted or report.current.miscalibrated or any(found.worse for found in report.slices):
        return "caution", "Its error rate is certified, but there are exceptions to look into."
    return "good", "You can rely on its unflagged answers, up to the certified error rate."


def findings(report: ReportDetail) -> Iterator[str]:
    made, current, policy = report.headline, report.current, report.policy
    yield policy.guarantee.sentence()
    if policy.paused:
        yield "The project is paused, and abstains on everything."
    if worse := [slice_name(found) for found in report.slices if found.worse]:
        yield f"Answers are wrong far more often where {some(worse)}."
    if moved := [shift_name(shift) for shift in report.drift.shifts if shift.drifted]:
        yield f"Recent traffic differs from the weeks before in {some(moved)}."
    if made.labels:
        yield f"As decided, on {labels_phrase(made)}: {_outcome(made, 'were')}"
    else:
        yield "To measure it, review audit items or load a labelled file with --learn."
    if current.labels:
        yield (
            f"Under Policy {policy.version}, now in force, on {labels_phrase(current)}: "
            f"{_outcome(current, 'would be')}"
        )
    if made.labels and made.calibration.note:
        yield made.calibration.note


def labels_phrase(figures: FullFigures) -> str:
    noun = {"audit": "audit review", "import": "imported label", None: "label"}[figures.source]
    return counted(figures.labels, noun)


def _outcome(figures: FullFigures, were: str) -> str:
    error = figures.error
    answers = f"no drafts {were} answered without a warning."
    if error.total:
        answers = (
            f"{share(figures.coverage.value)} of drafts {were} answered without a warning, and "
            f"{share(error.value)} of those {were} wrong ({between(error.low, error.high)}), where "
            f"the confidences predict {share(figures.predicted_error)}."
        )
    return f"{answers} {trust(figures.calibration)[1][:-1]} (ECE {number(figures.ece)})."
