import csv
import io
import json

import pytest
from django.core.management import CommandError, call_command

from tests.support import gate, judge, make_project


def export(*arguments):
    out = io.StringIO(newline="")
    call_command("export", "bot", *map(str, arguments), stdout=out)
    return out.getvalue()


def rows(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"), newline="")))


def test_every_decision_of_the_project_comes_once_oldest_first(external, monkeypatch):
    monkeypatch.setattr("sprout_site.audit.export.BATCH", 2)
    decisions = gate(external, 0.1, 0.6, 0.9, 0.9, 0.9)
    gate(make_project("other", kind="external"), 0.9)
    judge(decisions[0], "incorrect", note="No")

    records = [json.loads(line) for line in export().splitlines()]

    assert [record["id"] for record in records] == [str(decision.id) for decision in decisions]
    first = records[0]
    assert (first["answer"], first["draft"], first["verdict"]) == (None, "42", "incorrect")
    assert [(verdict["judge"], verdict["note"]) for verdict in first["verdicts"]] == [("ann", "No")]


@pytest.mark.parametrize("text", ["=2+3", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1"])
def test_a_formula_stays_text_in_csv_and_is_untouched_in_json(external, text):
    gate(external, {"question": text, "answer": text, "external_id": text, "confidence": 0.9})
    [row] = rows(export("--format", "csv"))
    stored = json.loads(export())["question"]
    assert stored.strip() == text.strip()
    assert row["question"] == row["draft"] == row["external_id"] == f"'{stored}"
    assert row["confidence"] == "0.9"


def test_a_file_is_csv_by_its_name_and_keeps_awkward_text(external, tmp_path):
    question = 'Café; "quoted",\nand 🌱'
    gate(external, {"question": question, "confidence": 0.9})
    told = json.loads(export("--out", tmp_path / "all.csv", "--json"))
    assert told["decisions"] == 1
    assert rows((tmp_path / "all.csv").read_bytes().decode())[0]["question"] == question
    with pytest.raises(CommandError, match="cannot be written"):
        export("--out", tmp_path / "missing" / "all.csv")


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_the_admin_exports_the_same_and_follows_the_filters(external, auditor, format):
    flagged, answered = gate(external, 0.6, 0.9)
    assert auditor.get("export", format).getvalue().decode() == export("--format", format)
    filtered = auditor.get("export", format, action="flag").getvalue().decode()
    assert str(flagged.id) in filtered
    assert str(answered.id) not in filtered
    assert auditor.get("export", format, action="maybe").status_code == 400
