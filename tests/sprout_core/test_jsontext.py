import pytest

from sprout_core.errors import InputError, LimitError
from sprout_core.jsontext import parse_json
from sprout_core.limits import limits


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a": }', "malformed at character 7"),
        ("[NaN]", "NaN"),
        ("-Infinity", "Infinity"),
        ("1e999", "1e999"),
        ("9" * 5000, "integer"),
        ('{"a": 1, "a": 2}', "'a' twice"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_json_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_json(text)


@pytest.mark.parametrize("depth", [33, 100_000])
def test_deep_nesting_names_the_limit(depth):
    with pytest.raises(LimitError, match="SPROUT_MAX_JSON_DEPTH"):
        parse_json("[" * depth + "]" * depth)


def test_nesting_at_the_limit_passes_and_brackets_in_strings_do_not_count():
    value = ['\\"' + "[" * 50]
    for _ in range(31):
        value = [value]
    assert parse_json("[" * 32 + r'"\\\"' + "[" * 50 + '"' + "]" * 32) == value


def test_strings_and_keys_are_storable():
    assert parse_json(r'{"a\u0000": ["\ud800", "\ud83d\ude00"]}') == {"a ": ["\ufffd", "😀"]}


@pytest.mark.parametrize("value", ["0", '"a,[b"', "[0]", '{"a": "b"}'])
def test_too_many_values_name_the_limit(value, monkeypatch):
    monkeypatch.setattr(limits(), "max_json_values", 9)
    assert len(parse_json(f"[{','.join([value] * 4)}]")) == 4
    with pytest.raises(LimitError, match="SPROUT_MAX_JSON_VALUES"):
        parse_json(f"[{','.join([value] * 9)}]")
