import pyarrow as pa
import pytest

from uniques.errors import DataError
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
    assert decimals(pa.array([*PLAIN, None])).to_pylist() == [*PLAIN.values(), None]


def test_what_is_ambiguous_too_large_or_no_number_is_null():
    texts = ["1,234", "(-1)", "1.2.3", "12 kg", "2²", "1e26", "9" * 26 + "." + "9" * 13, "NaN", "1_000", "-", ""]
    assert decimals(pa.array(texts)).null_count == len(texts)


def test_a_point_that_may_group_thousands_is_refused_beside_a_decimal_comma():
    assert decimals(pa.array(["1.234", "1,300.25"])).to_pylist() == ["1.234", "1300.25"]
    with pytest.raises(DataError, match="may group thousands"):
        decimals(pa.array(["1.234", "12,5"]))


def test_integers_may_have_a_sign_or_full_width_digits():
    assert integers(pa.array(["+7", "１２", "1.0"])).to_pylist() == [7, 12, None]


def test_one_comma_before_three_digits_groups_them_only_beside_a_decimal_point():
    assert decimals(pa.array(["25,000", "12.5"])).to_pylist() == ["25000", "12.5"]
    assert decimals(pa.array(["25,000", "12", "1.234"])).to_pylist() == [None, "12", "1.234"]
