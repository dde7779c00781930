import io
import subprocess
import sys

import pytest
from django.core.management import CommandError, call_command

ROW = {"question": "What is 6 times 7?", "trace": "6 * 7 = 42.", "answer": "42"}
GRADED = ROW | {"confidence": 0.5, "references": ["42"]}


def test_it_prints_a_line_for_each_row_and_a_case_given_a_confidence(run, write):
    plain, graded, empty = run("trace", write("t.jsonl", [ROW, GRADED, {"trace": "", "answer": 4}]))
    assert sorted(plain) == ["aligned", "epistemic", "match"]
    assert (plain["aligned"], graded["case"], graded["reward"]["total"]) == (True, 3, 2.5)
    assert empty == {"match": 0, "epistemic": 0, "aligned": False}


def test_it_reads_a_spreadsheet_and_speaks_to_people(write):
    out = io.StringIO()
    path = write("t.csv", "Trace,Answer,Confidence,References\n6 * 7 = 42,42,90%,42\n")
    call_command("trace", str(path), stdout=out)
    assert out.getvalue().startswith(
        "Row 2: aligned (match 1.00, epistemic 0.60). Case 1, reward +3"
    )


def test_settings_come_as_flags_or_pairs(run, write):
    path = write("t.jsonl", [GRADED])
    (scored,) = run("trace", path, "--reward-scheme", "proper", "--set", "thought_reward=0")
    assert scored["reward"]["total"] == 2 - 2 * 0.25
    with pytest.raises(CommandError, match="k_hgih: not a known name"):
        run("trace", path, "--set", "k_hgih=1")


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (GRADED | {"confidence": 1.2}, "confidence must be from 0 to 1"),
        (GRADED | {"confidence": "NaN"}, "confidence must be a finite number"),
        (ROW | {"trace": ["a step"]}, "trace must be text"),
        (ROW | {"trace": "x" * 200_001}, "SPROUT_MAX_ITEM_CHARS"),
        ({"trace": "6 * 7 = 42"}, "answer is missing"),
    ],
)
def test_a_bad_row_stops_it_before_anything_is_printed(write, bad, cause):
    out = io.StringIO()
    with pytest.raises(CommandError, match=rf"t\.jsonl, row 2: .*{cause}") as raised:
        call_command("trace", str(write("t.jsonl", [GRADED, bad])), stdout=out)
    assert (raised.value.returncode, out.getvalue()) == (2, "")


def test_a_training_loop_loads_no_model_and_no_django():
    code = "import sys, confessions.rewards; print({'django', 'onnxruntime'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
