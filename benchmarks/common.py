"""Where benchmarks find their data and keep their caches, and how they print."""

import json
import os
import resource
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
CACHE = ROOT / "benchmarks" / ".cache"


def dataset(name: str) -> Path:
    folder = Path(os.environ.get("SPROUT_BENCH_DATA", ROOT.parent / "shared" / "data")) / name
    if not folder.is_dir():
        sys.exit(f"No data in {folder}. Set SPROUT_BENCH_DATA to the folder that holds {name}/.")
    return folder


def read_jsonl(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def against(value: float, *, at_least: float | None = None, at_most: float | None = None) -> str:
    """A figure beside its target, such as `0.431 (≥ 0.42, met)`."""
    met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
    bounds = [f"{sign} {bound:g}" for sign, bound in (("≥", at_least), ("≤", at_most)) if bound]
    return f"{_cell(value)} ({' and '.join(bounds)}, {'met' if met else 'MISSED'})"


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print a Markdown table, ready for docs/figures.md."""
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(_cell(value) for value in row) + " |", flush=True)


def _cell(value: object) -> str:
    return f"{value:.3f}" if isinstance(value, float) else str(value)


def peak_gb(usage: resource.struct_rusage | None = None) -> float:
    """The most memory that a process held: by default, this one."""
    peak = (usage or resource.getrusage(resource.RUSAGE_SELF)).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024) / 1e9
