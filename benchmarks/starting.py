"""The CPU time of commands that need no model, over that of the released commit."""

import argparse
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.common import ROOT, against, print_table
from benchmarks.released import RELEASED, cpu_seconds, released_tree

COMMANDS = ["--help", "project bot", "policy bot", "alerts bot", "ledger bot verify", "export bot"]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    rounds, rows = range(parser.parse_args().rounds), []
    with TemporaryDirectory() as folder:
        versions = [(released_tree(), Path(folder, "old")), (ROOT, Path(folder, "new"))]
        for version in versions:
            cpu_seconds(*version, "project", "bot", "--kind", "external")
        for command in COMMANDS:
            pairs = [[cpu_seconds(*it, *command.split()) for it in versions] for _ in rounds]
            ratio = median(new / old for old, new in pairs)
            rows.append([f"`{command}`", *map(median, zip(*pairs, strict=True))])
            rows[-1].append(against(ratio, at_most=0.5))
    print_table("CPU seconds of a command", ["Command", RELEASED, "Now", "Ratio"], rows)
