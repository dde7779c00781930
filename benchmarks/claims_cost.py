"""What a check costs: CPU beside an `ask`, memory with every model loaded, and growth."""

import random
import time
from collections.abc import Callable
from functools import partial

from assistant.claims.checking import check_answer
from benchmarks.answering_runs import Library, questions
from benchmarks.claims_data import DEFAULTS, Example, public_examples
from benchmarks.common import against, dataset, peak_gb, print_table

PAIRS = 60
DOCUMENTS = 2
SIZES = (25_000, 50_000, 100_000, 200_000)


def cpu(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def check(example: Example, sources: list[str] | None = None) -> object:
    return check_answer(example.question, example.answer, sources or example.sources, DEFAULTS)


def main() -> None:
    paths = sorted(dataset("squad2").glob("docs/*"))[:DOCUMENTS]
    library = Library({path.name: path.read_bytes() for path in paths})
    asked = [row["question"] for row in questions("squad2") if row["doc"] in library.texts]
    examples = public_examples()
    answers = random.Random(0).sample([e for e in examples if "ragtruth" in e.set], PAIRS)
    library.ask(asked[-1])  # Load all four models before anything is timed.
    check_answer("What is the fee?", "€5", ["The fee is €5."], DEFAULTS)
    # In turns, so that a change in the machine's load falls on both alike.
    times = [
        (cpu(partial(library.ask, question)), cpu(partial(check, answer)))
        for question, answer in zip(asked, answers, strict=False)
    ]
    asking, checking = map(sum, zip(*times, strict=True))

    summary = next(answer for answer in answers if answer.set == "ragtruth summary")
    news = "\n".join([*summary.sources, *(e.sources[0] for e in examples if e.set == "qags")])
    growth = [cpu(partial(check, summary, [news[:size]])) for size in SIZES]
    print_table(
        f"Cost, over {PAIRS} ragtruth answers and as many squad2 questions",
        ["Measure", "Value"],
        [
            ["CPU of a check over that of an ask", against(checking / asking, at_most=1.5)],
            ["CPU seconds for a check", checking / PAIRS],
            ["CPU seconds for an ask", asking / PAIRS],
            ["Peak GB, four models loaded", against(peak_gb(), at_most=1.5)],
        ],
    )
    print_table(
        "Growth with the sources",
        ["Characters", f"CPU over that for {SIZES[0]:,}"],
        [
            [f"{size:,}", against(seconds / growth[0], at_most=size / SIZES[0])]
            for size, seconds in zip(SIZES[1:], growth[1:], strict=True)
        ],
    )


if __name__ == "__main__":
    main()
