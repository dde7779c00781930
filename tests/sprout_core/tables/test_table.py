import csv
import hashlib
import json
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook

from sprout_core.errors import InputError, LimitError
from sprout_core.limits import limits
from sprout_core.tables import read_table

ROWS = [{"name": "café", "score": "1"}, {"name": "€5", "score": "2"}]


def values(path, **options):
    return [row.values for row in read_table(path, **options)]


@pytest.mark.parametrize("expect", [(), ("name",)])
@pytest.mark.parametrize(
    "text",
    [
        "name;score\r\ncafé;1\r\n€5;2",
        "name\tscore\rcafé\t1\r€5\t2\r",
        "name|score\ncafé|1\n€5|2\n",
        "sep=#\nname#score\ncafé#1\n€5#2\n",
        "Name\n\nname,score\ncafé,1\n€5,2\n",
        "Results, March\nname;score\ncafé;1\n€5;2\n",
        "Results,,,\n,,,\n,name,,score\n,café,,1\n,,,\n,€5,,2\n",
        "name,score\ncafé,1,\n€5,2,\n",
        "name,score\ncafé,1\nname,score\n€5,2\n",
        "```csv\nname,score\ncafé,1\n€5,2\n```\n",
    ],
)
def test_layouts_give_the_clean_result(write, text, expect):
    assert values(write(text), expect=expect) == ROWS


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_encodings_give_the_clean_result(write, encoding):
    assert values(write("name,score\ncafé,1\n€5,2\n", encoding=encoding)) == ROWS


def test_an_accent_far_down_the_file_decides_its_encoding(write):
    path = write("name,score\n" + "plain,1\n" * 10_000 + "café,2\n", encoding="cp1252")
    assert values(path)[-1]["name"] == "café"
    assert "read as Windows-125" in read_table(path).notices[0]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(ROWS),
        json.dumps(ROWS, indent=2),
        "\ufeff" + "\r\n\r\n".join(map(json.dumps, ROWS)),
        "\n".join(json.dumps(row, indent=2) for row in ROWS),
    ],
)
def test_json_is_known_by_its_content(write, text):
    assert values(write(text, "log.txt")) == ROWS


def test_json_objects_may_span_blocks(write):
    rows = [{"text": '}]\\"' * length} for length in (10, 40_000, 3, 20_000)]
    assert values(write(json.dumps(rows), "log.json")) == rows


def test_a_workbook_gives_the_sheet_with_the_expected_columns(tmp_path):
    book = Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Data")
    for row in (["Title"], [], ["name", "score"], ["café", 1], ["€5", 2]):
        sheet.append(row)
    book.save(tmp_path / "log.xlsx")
    table = read_table(tmp_path / "log.xlsx", expect=["score"])
    assert [(row.number, row.values) for row in table] == [(4, ROWS[0]), (5, ROWS[1])]
    assert "Only the sheet 'Data' was read." in table.notices

    sheet["B5"] = "=1+1"
    book.save(tmp_path / "log.xlsx")
    with pytest.raises(InputError, match="row 5: The formula in B5"):
        read_table(tmp_path / "log.xlsx", expect=["score"])


@pytest.mark.parametrize("expect", [(), ("question",)])
@pytest.mark.parametrize(
    "lines", [["Hello, who?", "Well, why?"], ["0,9", "0,8"], ['"Emma" is by whom?']]
)
def test_one_column_keeps_its_commas_and_quotes(write, lines, expect):
    path = write("\n".join(["question", *lines]))
    assert values(path, expect=expect) == [{"question": line} for line in lines]


def test_long_cells_and_quoted_newlines_are_one_row(write):
    text = "line\n" * 60_000
    table = read_table(write(f'text,label\n"{text}",a\n\nshort,b\n'))
    assert [(row.number, row.values["text"]) for row in table] == [(2, text), (4, "short")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n3\n", "row 3: .* 2 columns, but this row has 1"),
        ("a,b\n0,9,1\n0,8,0\n", "row 2: .* has 3"),
        ("a,,b\n1,2,3\n", "row 2: Column 2 has no heading"),
        ("a,a\n1,2\n", "row 1: Two columns are called 'a'"),
        ('a,b\n1,2\n"3,4\n5,6\n', "row 3: A quote opens"),
        ('a,b\n"1,2\n"3",4\n', "row 2: A quote is not closed"),
        ('a\n"one\ntwo\n', "row 2: A quote opens"),
        ("0.9,1\n0.8,0\n", "row 1: A header"),
        ('{"a": 1\n{"a": 2}\n', "row 1: .*malformed"),
        ('{"a": 1}\n\n[2]\n', "row 3: .*JSON object"),
        ('[{"a": 1}, {"a": NaN}]', "row 2: .*NaN"),
        ('[{"a": 1}', "row 2: .*closing bracket"),
        ('[{"a": 1}] [{"a": 2}]', "more text"),
        ('[{"a": 1}, {"a": 2,}, {"a": 3}, {"a": 4}]', "row 2: .*malformed"),
        ('[{"a": 1}, {"a": "cut', "row 2: .*malformed"),
        ('[{"a": 1, "a": 2}]', "row 1: .*twice"),
        pytest.param('[{"a": ' + "[" * 5_000, "row 1: .*SPROUT_MAX_JSON_DEPTH", id="deep"),
        ("a,b\n", "no rows"),
        (" \n", "empty"),
        ("", "empty"),
        ("PK\x03\x04 cut short", "damaged"),
        ("%PDF-1.7", "binary"),
    ],
)
def test_broken_files_name_the_row_and_the_cause(write, text, message):
    with pytest.raises(InputError, match=rf"^log\.csv.*{message}"):
        read_table(write(text))


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_table(tmp_path / "gone.csv")
    with pytest.raises(InputError, match="folder"):
        read_table(tmp_path)


def test_size_limit(write, monkeypatch):
    monkeypatch.setattr(limits(), "max_table_bytes", 7)
    with pytest.raises(LimitError, match="SPROUT_MAX_TABLE_BYTES"):
        read_table(write("a,b\n1,2\n"))


def test_a_file_that_changes_between_passes_is_refused(write):
    table = read_table(write("a,b\n1,2\n"))
    assert table.digest == hashlib.sha256(b"a,b\n1,2\n").hexdigest()
    write("a,b\n1,2\n3,4\n")
    with pytest.raises(InputError, match="changed"):
        list(table)


def test_find_ignores_spelling_but_never_picks_between_two(write):
    table = read_table(write(" External-ID ,Score,score\n1,2,3\n"))
    assert table.find("missing", "external_id") == "External-ID"
    assert table.find("missing") is None
    with pytest.raises(InputError, match="both mean score"):
        table.find("score")


def test_rows_are_not_held_in_memory(write):
    path = write("text,label\n" + f"{'x' * 1000},a\n" * 5_000)
    tracemalloc.start()
    table = read_table(path)
    counts = [sum(1 for _ in table) for _ in range(2)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert counts == [5_000, 5_000]
    assert peak < path.stat().st_size / 3


CELL = st.text('ab1,;\t|"\n é', max_size=6).map(lambda text: f"x{text}")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(CELL, CELL), min_size=1, max_size=4), st.sampled_from(",;\t|"))
def test_whatever_a_csv_writer_saves_is_read_back(tmp_path_factory, rows, separator):
    path = tmp_path_factory.mktemp("table") / "log.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([("text", "label"), *rows])
    assert values(path, expect=["text"]) == [{"text": text, "label": tag} for text, tag in rows]
