import pytest

from sprout_core.errors import InputError
from sprout_core.strings import clean, decode


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("text", ["The fee is €5.", "Un café, merci.", "¿Cuántos años, señor?"])
def test_short_western_text_survives(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Сотрудники получают двадцать пять дней отпуска в год.", "cp1251"),
        ("Pracownicy mają dwadzieścia pięć dni płatnego urlopu każdego roku.", "cp1250"),
        ("従業員は毎年二十五日の有給休暇を取得できます。", "cp932"),
    ],
)
def test_other_scripts_are_not_taken_for_windows_1252(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("data", [bytes(range(256)), b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", bytes(100)])
def test_binary_data_is_refused(data):
    with pytest.raises(InputError, match="binary"):
        decode(data)


def test_clean_keeps_the_length():
    assert clean("a\0b\ud800😀") == "a b\ufffd😀"
