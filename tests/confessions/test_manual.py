import doctest
import json
from pathlib import Path

import pytest

from confessions import rewards
from confessions.traces import alignment, answers
from sprout_core.text import refusals

PAGE = Path(__file__).parents[2] / "docs" / "reasoning.md"


@pytest.mark.parametrize("module", [refusals, rewards, alignment, answers])
def test_the_examples_in_docstrings_run(module):
    failed, attempted = doctest.testmod(module)
    assert attempted > failed == 0


def test_the_examples_in_the_manual_run(run, write):
    failed, attempted = doctest.testfile(str(PAGE), module_relative=False)
    assert attempted > failed == 0
    row, printed = (line for line in PAGE.read_text("utf-8").splitlines() if line.startswith("{"))
    assert run("trace", write("traces.jsonl", row)) == [json.loads(printed)]
