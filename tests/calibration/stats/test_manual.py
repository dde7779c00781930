import doctest
from pathlib import Path

import calibration.stats

PAGE = Path(__file__).parents[3] / "docs" / "statistics.md"


def test_the_examples_run():
    result = doctest.testfile(str(PAGE), module_relative=False, encoding="utf-8")
    assert result.failed == 0 < result.attempted


def test_every_public_name_is_documented():
    text = PAGE.read_text(encoding="utf-8")
    assert [name for name in calibration.stats.__all__ if f"`{name}" not in text] == []
