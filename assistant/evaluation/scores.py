"""The scores of an evaluation."""

from collections.abc import Iterator, Sequence

from pydantic import Field

from assistant.evaluation.references import Graded
from calibration.models import Action
from calibration.stats.intervals import Interval, proportion_interval
from calibration.stats.summary import summarise
from sprout_core.schemas import Schema


class Scores(Schema):
    """A question with no draft counts as wrong, at confidence 0."""

    questions: int
    answerable: int
    drafts_right: float | None
    auroc: float | None
    ece: float | None
    ece_interval: Interval | None
    brier: float | None
    actions: dict[str, int]
    coverage: float | None = Field(description="The share that got `answer`.")
    error: float | None = Field(description="The share of those that were wrong.")
    error_interval: Interval | None
    unanswerable_refused: float | None
    learned: int = Field(description="New verdicts.")
    note: str | None

    def lines(self) -> Iterator[str]:
        yield f"{self.questions:,} questions, {self.answerable:,} of them answerable"
        yield "  " + ", ".join(f"{count:,} {action}" for action, count in self.actions.items())
        yield f"  Drafts right            {_figure(self.drafts_right)}"
        yield f"  Answered unflagged      {_figure(self.coverage)}"
        yield f"  Wrong among those       {_figure(self.error, self.error_interval)}"
        yield f"  Unanswerable refused    {_figure(self.unanswerable_refused)}"
        yield f"  AUROC of confidence     {_figure(self.auroc)}"
        yield f"  Calibration error (ECE) {_figure(self.ece, self.ece_interval)}"
        yield f"  Brier score             {_figure(self.brier)}"
        if self.note:
            yield f"  {self.note}"


def score(graded: Sequence[Graded]) -> Scores:
    summary = summarise([g.decision.confidence for g in graded], [g.right for g in graded])
    actions = [g.decision.action for g in graded]
    wrong = [not g.right for g in graded if g.decision.action == Action.ANSWER]
    refused = [g.decision.action == Action.ABSTAIN for g in graded if not g.answerable]
    return Scores(
        questions=len(graded),
        answerable=len(graded) - len(refused),
        drafts_right=summary.accuracy,
        auroc=summary.auroc,
        ece=summary.ece,
        ece_interval=summary.ece_interval,
        brier=summary.brier,
        actions={action: actions.count(action) for action in Action.values},
        coverage=_share([action == Action.ANSWER for action in actions]),
        error=_share(wrong),
        error_interval=proportion_interval(sum(wrong), len(wrong)),
        unanswerable_refused=_share(refused),
        learned=sum(g.learned for g in graded),
        note=summary.note,
    )


def _share(flags: Sequence[bool]) -> float | None:
    return sum(flags) / len(flags) if flags else None


def _figure(value: float | None, interval: Interval | None = None) -> str:
    if value is None:
        return "undefined"
    spread = f" (95% interval {interval.low:.3f} to {interval.high:.3f})" if interval else ""
    return f"{value:.3f}{spread}"
