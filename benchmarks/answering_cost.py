"""The CPU time of a short answer, over that of the released commit."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.answering_runs import SETS, questions
from benchmarks.common import ROOT, against, dataset, print_table
from benchmarks.released import RELEASED, released_tree

# Both trees have these names. It answers each line with the seconds that the question took.
ASKER = """
import sys, time
from benchmarks.answering_runs import Library
library = Library.of_set(sys.argv[1])
library.ask("What loads the models?")
for question in sys.stdin:
    start = time.process_time()
    library.ask(question)
    print(time.process_time() - start, flush=True)
"""


def asker(tree: Path, name: str) -> subprocess.Popen[str]:
    env = {"PYTHONPATH": tree, "SPROUT_BENCH_DATA": dataset(name).parent, "SPROUT_THREADS": "1"}
    return subprocess.Popen(
        [sys.executable, "-P", "-c", ASKER, name],
        env=os.environ | env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def seconds(process: subprocess.Popen[str], question: str) -> float:
    print(*question.split(), file=process.stdin, flush=True)
    return float(process.stdout.readline())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=60)
    count, table = parser.parse_args().questions, []
    for name in SETS:
        with asker(released_tree(), name) as old, asker(ROOT, name) as new:
            # In turns, so that a busy machine slows both alike.
            turns = [
                [seconds(process, row["question"]) for process in (old, new)]
                for row in questions(name)[:count]
            ]
        before, now = (sum(column) / count for column in zip(*turns, strict=True))
        table.append([name, before, now, against(now / before, at_most=0.7)])
    print_table("CPU seconds of a short answer", ["Set", RELEASED, "Now", "Ratio"], table)
