import pyarrow as pa
import pytest

from formats.harness import read, refusal
from uniques.errors import DataError
from uniques.values.marks import DecimalMark
from uniques.values.numbers import decimals, integers

PLAIN = {
    "1.25E+01": "12.5",
    "-1e-3": "-0.001",
    "12e3": "12000",
    "1,300.25": "1300.25",
    "1,300,000": "1300000",
    "12,34,567": "1234567",
    "1.300,25": "1300.25",
    "1 300,25": "1300.25",
    "1'300.25": "1300.25",
    "12,5": "12.5",
    "0,125": "0.125",
    "－１２．５": "-12.5",
    "−7": "-7",
    "(3.5)": "-3.5",
    "3.5-": "-3.5",
    "-¥1,300.25": "-1300.25",
    "$-3.5": "-3.5",
    "007": "007",
    "9" * 26: "9" * 26,
}


def test_numbers_as_spreadsheets_write_them_become_plain():
    assert decimals(pa.array([*PLAIN, None]), DecimalMark(evidence={})).to_pylist() == [*PLAIN.values(), None]


def test_what_is_too_large_or_no_number_is_null():
    texts = ["(-1)", "1.2.3", "12 kg", "2²", "1e26", "9" * 26 + "." + "9" * 13, "NaN", "1_000", "-", ""]
    assert decimals(pa.array(texts)).null_count == len(texts)


def test_integers_may_have_a_sign_or_full_width_digits():
    assert integers(pa.array(["+7", "１２", "1.0"])).to_pylist() == [7, 12, None]


@pytest.mark.parametrize(("tasks", "block"), [(1, None), (1, 64), (5, None)])
@pytest.mark.parametrize(
    ("far", "doubtful", "options", "expected"),
    [
        ("12.5", "25,000", {}, "25000"),
        ("1,300.25", "-1.234", {}, "-1.234"),
        ("7", "1.234", {}, "1.234"),
        ("12,5", "1.234", {}, "1234"),
        ("1.300,25", "€25,000", {}, "25.000"),
        ("7", "25,000", {"decimal": "."}, "25000"),
        ("12.5", "25,000", {"decimal": ","}, "25.000"),
    ],
)
def test_the_whole_file_settles_the_decimal_mark(far, doubtful, options, expected, tasks, block):
    for first, last, place in ((doubtful, far, 0), (far, doubtful, -1)):
        text = "u;n\n" + "".join(f"a;{n}\n" for n in [first, *["7"] * 200, last])
        assert read(text, "n=number", tasks=tasks, block=block, **options).values[place] == expected


@pytest.mark.parametrize("values", [["25,000"], ["25,000", "1.234"], ["1.234", "12,5", "12.5"]])
def test_a_file_that_leaves_the_mark_open_is_refused(values):
    assert "--decimal" in refusal("u;n\n" + "".join(f"a;{n}\n" for n in values), "n=number", tasks=2)


@pytest.mark.parametrize("value", ["25,000", "12,5"])
def test_with_no_file_to_ask_a_lone_comma_needs_the_option(value):
    with pytest.raises(DataError, match="--decimal"):
        decimals(pa.array([value]))
