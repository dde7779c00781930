import pytest

from sprout_core.errors import InputError, LimitError
from sprout_core.limits import limits
from sprout_core.tables import read_table
from tests import bombs


@pytest.mark.parametrize(
    ("name", "template"),
    [("a.csv", "a,b\n1,%s\n"), ("a.jsonl", '{"a": "%s"}\n'), ("a.json", '[{"a": "%s"}]')],
)
def test_a_long_row_names_the_limit(write, monkeypatch, name, template):
    monkeypatch.setattr(limits(), "max_row_chars", 100)
    assert read_table(write(template % ("x" * 80), name)).row_count == 1
    with pytest.raises(LimitError, match="SPROUT_MAX_ROW_CHARS"):
        read_table(write(template % ("x" * 100), name))


def workbook(folder, megabytes, **options):
    path = folder / "a.xlsx"
    path.write_bytes(bombs.xlsx("xl/styles.xml", megabytes, **options))
    return path


def test_only_a_large_workbook_is_held_to_the_unpacking_ratio(tmp_path):
    assert read_table(workbook(tmp_path, 1)).row_count == 2
    with pytest.raises(LimitError, match="SPROUT_MAX_UNPACKING_RATIO"):
        read_table(workbook(tmp_path, 11))


def test_a_workbook_that_understates_its_size_is_damaged(tmp_path):
    with pytest.raises(InputError, match="damaged"):
        read_table(workbook(tmp_path, 11, declared=1_000))
