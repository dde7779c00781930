"""Asked for one cell of a 200-row table, how often is its row cited, in each format?"""

import argparse
import random
from dataclasses import dataclass
from itertools import product

from assistant.answers.default_fit import load_default_fit
from assistant.answers.settings import PipelineSettings
from benchmarks.answering_runs import Library
from benchmarks.common import against, print_table
from benchmarks.model_cache import cached_models
from benchmarks.table_files import WRITERS, Rows
from calibration.policy.pipeline import Pipeline

SIZE = 200


@dataclass(frozen=True)
class Table:
    title: str
    rows: Rows
    questions: list[str]  # For each column after the first, which names the row.


def tables(chance: random.Random) -> list[Table]:
    """Rows named by words that overlap, by codes, and by numbers that other cells hold too."""

    def number(low: int, high: int) -> str:
        return str(chance.randint(low, high))

    colours = "Amber Azure Bronze Coral Gold Indigo Ivory Jade Ruby Silver".split()  # noqa: SIM905
    people = [
        f"{colour} {who}".strip() for colour in colours for who in ("", "Family", "Student", "Team")
    ]
    plans = [
        f"{name} {tier}".strip() for name in people for tier in ("", "Plus", "Lite", "Max", "Flex")
    ]
    codes = chance.sample(
        [f"{a}-{b}" for a, b in product(("AX", "BR", "KT"), range(1000, 1200))], SIZE
    )
    towns = ["Leeds", "Derby", "Bristol", "Exeter", "York"]
    names = ["Okafor", "Lindqvist", "Moreau", "Tanaka", "Silva", "Novak", "Haddad"]
    return [
        Table(
            "Plans",
            [["Plan", "Monthly fee", "Storage", "Notice"]]
            + [
                [p, f"${number(5, 300)}", f"{number(1, 900)} GB", f"{number(7, 90)} days"]
                for p in plans
            ],
            [
                "What does the {} plan cost?",
                "How much storage comes with {}?",
                "What is the notice for the {} plan?",
            ],
        ),
        Table(
            "Parts",
            [["Part", "Price", "Stock", "Warehouse"]]
            + [[c, f"${number(2, 999)}.50", number(0, 1500), chance.choice(towns)] for c in codes],
            ["What is the price of {}?", "How many {} are in stock?", "Where is part {} kept?"],
        ),
        Table(
            "Rooms",
            [["Room", "Seats", "Extension", "Contact"]]
            + [
                [str(101 + at), number(4, 300), number(100, 499), chance.choice(names)]
                for at in range(SIZE)
            ],
            [
                "How many seats does room {} have?",
                "What is the extension for room {}?",
                "Who is the contact for room {}?",
            ],
        ),
    ]


def spelled(table: Table, row: list[str]) -> str:
    return "; ".join(map(": ".join, zip(table.rows[0], row, strict=True))) + "."


def measure(kind: str, seed: int, count: int, *, misses: bool) -> list[object]:
    chance = random.Random(seed)
    fit = load_default_fit(PipelineSettings().preset).calibrator
    stored, right, quoted, unflagged = 0, [], 0, []
    for table in tables(chance):
        name = f"{table.title.lower()}.{kind.split()[0]}"
        library = Library({name: WRITERS[kind](table.title, table.rows)}, PipelineSettings())
        lines = [spelled(table, row) for row in table.rows[1:]]
        stored += sum(line in library.texts[name] for line in lines)
        for at in chance.sample(range(SIZE), count):
            question = chance.choice(table.questions).format(table.rows[at + 1][0])
            draft = library.ask(question)
            right.append(lines[at] in (text := draft.text or ""))
            if not draft.vetoes and fit.predict([draft.evidence])[0] >= Pipeline.flag_threshold:
                unflagged.append(right[-1])
            quoted += sum(line in text for line in lines)
            if misses and not right[-1]:
                print(question, "->", text)
    cited = against(sum(right) / len(right), at_least=0.95)
    answered = f"{len(unflagged)} of {len(right)}, {unflagged.count(False)} wrong"
    return [kind, f"{stored} of {3 * SIZE}", cited, f"{quoted / len(right):.1f}", answered]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=list(WRITERS))
    parser.add_argument("--questions", type=int, default=40, help="for each of the three tables")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--misses", action="store_true", help="print them")
    options = parser.parse_args()
    with cached_models():
        rows = [
            measure(kind, options.seed, options.questions, misses=options.misses)
            for kind in options.formats
        ]
    header = ["Format", "Rows stored exactly", "Right row cited", "Rows in an answer", "Unflagged"]
    print_table(f"One cell of a {SIZE}-row table", header, rows)


if __name__ == "__main__":
    main()
