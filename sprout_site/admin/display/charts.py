"""What a chart shows. `charts.js` draws it, and its table gives the same to a screen reader."""

from typing import Any, Literal

from pydantic import BaseModel, Field


class Point(BaseModel):
    x: float | str
    y: float | None
    low: float | None = None
    high: float | None = None
    url: str | None = Field(None, description="Where a click leads.")


class Series(BaseModel):
    name: str
    points: list[Point]
    mark: Literal["line", "dots", "dashes", "bar"] = "line"
    tone: Literal["main", "second", "caution", "bad", "plain"] = "main"


class Row(BaseModel):
    cells: list[str]
    url: str | None = Field(None, description="Where the first cell leads.")


class Axis(BaseModel):
    title: str
    scale: Literal["share", "count", "names"] = "share"
    whole: bool = Field(False, description="Show all of 0 to 100%.")
    low: float | None = None
    high: float | None = None


class Chart(BaseModel):
    name: str
    title: str
    caption: str
    x: Axis
    y: Axis
    series: list[Series]
    columns: list[str]
    rows: list[Row]
    empty: str = Field(description="What to say when there are no rows.")

    @property
    def drawing(self) -> dict[str, Any]:
        axes = self.model_dump(include={"x", "y"}, exclude_none=True)
        return axes | self.model_dump(include={"series"})

    @property
    def clickable(self) -> bool:
        return any(row.url for row in self.rows)
