import errno
from pathlib import Path

import pytest

from calibration.cards.render.files import write_files
from calibration.cards.render.predictions_csv import text_cell
from sprout_core.errors import InputError


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def full_disk():
    yield b"half"
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_failed_write_leaves_no_folder(tmp_path):
    with pytest.raises(InputError, match="No space left"):
        write_files(tmp_path / "new" / "card", {"figures/a": b"new", "b": full_disk()})
    assert contents(tmp_path) == {}


def test_a_failed_move_puts_the_old_files_back(tmp_path, monkeypatch):
    write_files(tmp_path, {"a": b"old", "notes": b"mine"})
    replace = Path.replace

    def refuse_the_last(self, target):
        if target.name == "c":
            raise PermissionError(errno.EACCES, "Permission denied")
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", refuse_the_last)
    with pytest.raises(InputError, match="Permission denied"):
        write_files(tmp_path, {"a": b"new", "figures/b": b"new", "c": b"new"})
    assert contents(tmp_path) == {"a": b"old", "notes": b"mine"}


def test_a_second_write_replaces_only_its_own_files(tmp_path):
    write_files(tmp_path, {"a": b"old", "notes": b"mine"})
    write_files(tmp_path, {"a": iter([b"ne", b"w"])})
    assert contents(tmp_path) == {"a": b"new", "notes": b"mine"}


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("=2+3", "'=2+3"),
        ("-1+2", "'-1+2"),
        ("@home", "'@home"),
        (" =1", "' =1"),
        ("a;=1", '"a;=1"'),
        ('say "hi"', '"say ""hi"""'),
        *((plain, plain) for plain in ("-1", "+0.5", "-", "spam", "a-b")),
    ],
)
def test_text_stays_text_and_numbers_stay_plain(text, cell):
    assert text_cell(text) == cell
