"""Everything that a report card shows. Whoever computed it, drawing needs nothing else."""

from typing import Any, Literal, Self

from pydantic import BaseModel, Field

from calibration.stats.reliability import Bin


class ReliabilityPoint(BaseModel):
    """A populated bin: its mean confidence, and its accuracy with an interval."""

    confidence: float
    accuracy: float
    low: float
    high: float
    count: int
    edges: tuple[float, float]


class Reliability(BaseModel):
    name: str
    points: list[ReliabilityPoint]

    @classmethod
    def of(cls, name: str, bins: list[Bin]) -> Self:
        points = [
            ReliabilityPoint(
                confidence=found.confidence,
                accuracy=found.correct / found.count,
                low=found.interval.low,
                high=found.interval.high,
                count=found.count,
                edges=(found.low, found.high),
            )
            for found in bins
            if found.interval and found.confidence is not None
        ]
        return cls(name=name, points=points)


class CurveRow(BaseModel):
    threshold: float
    coverage: float
    accuracy: float | None
    accuracy_floor: float | None = Field(None, description="A pointwise lower bound.")
    macro_f1: float | None = None
    more: dict[str, float | int | None] = Field({}, description="Further columns of the CSV file.")


class Curve(BaseModel):
    rows: list[CurveRow]
    chosen: tuple[float, float] | None = Field(None, description="A policy's coverage, accuracy.")
    target_accuracy: float | None = None


class Histogram(BaseModel):
    name: str
    edges: list[float]
    counts: list[int]


class Matrix(BaseModel):
    title: str
    row_title: str
    column_title: str
    rows: list[str]
    columns: list[str]
    counts: list[list[int]]


class Captions(BaseModel):
    """What each figure was drawn from, and how to read it."""

    reliability_diagram: str
    coverage_vs_accuracy: str
    probability_histograms: str
    confusion_matrix: str


class Tile(BaseModel):
    name: str
    value: str
    detail: str


class CardTable(BaseModel):
    title: str
    note: str = ""
    columns: list[str] = Field([], description="None for a table of names and values.")
    rows: list[list[str]]
    empty: str = Field("", description="What to say when there are no rows.")


class Card(BaseModel):
    title: str
    subtitle: str
    tone: Literal["good", "caution", "bad"]
    verdict: str = Field(description="Whether to trust it, in one plain sentence.")
    findings: list[str]
    tiles: list[Tile]
    reliability: list[Reliability]
    curve: Curve
    histograms: list[Histogram]
    matrix: Matrix
    captions: Captions
    tables: list[CardTable]
    metrics: dict[str, Any] = Field(description="metrics_overall.json")
    policy: dict[str, Any] = Field(description="abstention_policy.json")
