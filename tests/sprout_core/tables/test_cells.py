import pytest

from sprout_core.errors import InputError
from sprout_core.tables import parse_boolean, parse_number, parse_strings


@pytest.mark.parametrize(
    ("parse", "cell", "expected"),
    [
        (parse_number, "−2,5", -2.5),
        (parse_number, "1.234,5", 1234.5),
        (parse_number, "1,234.5", 1234.5),
        (parse_number, "4,8E-05", 0.000048),
        (parse_number, "０．８", 0.8),
        (parse_number, " ", None),
        (parse_boolean, "TRUE", True),
        (parse_boolean, "no", False),
        (parse_boolean, "1.0", True),
        (parse_boolean, "FALSCH", False),
        (parse_boolean, False, False),
        (parse_boolean, "", None),
        (parse_strings, '["a", 4]', ["a", "4"]),
        (parse_strings, "['a', \"it's\"]", ["a", "it's"]),
        (parse_strings, "[1] Smith, 2020", ["[1] Smith, 2020"]),
        (parse_strings, 0, ["0"]),
        (parse_strings, "", []),
    ],
)
def test_cells_as_people_write_them(parse, cell, expected):
    assert parse(cell) == expected


@pytest.mark.parametrize(
    ("parse", "cell"),
    [
        *((parse_number, cell) for cell in ("nan", "inf", "1_0", True, [1], "about 1")),
        *((parse_boolean, cell) for cell in ("0.5", 2, "maybe")),
        *((parse_strings, cell) for cell in ('["a", "b', "['a' ... 'b']", [["a"]], {"a": 1})),
    ],
)
def test_doubtful_cells_are_refused(parse, cell):
    with pytest.raises(InputError):
        parse(cell)


@pytest.mark.parametrize(
    "cell",
    [
        "['One.' \"It's two.\"]",
        "[\"One.\"\n 'It\\'s two.']",
        "array(['One.', \"It's two.\"], dtype='<U9')",
        "[np.str_('One.'), np.str_(\"It's two.\")]",
    ],
)
def test_numpys_strings_stay_apart(cell):
    assert parse_strings(cell) == ["One.", "It's two."]
