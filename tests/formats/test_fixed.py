import pytest

from formats.harness import read, refusal
from support import track

TEA, RICE = "tea\t1\t2014/1/1\tm\tEast\t\n", "rice\t2\t2014/1/1\tm\tWest\tx\n"
CLEAN = [("tea", "East"), ("rice", "West")]


def products(text, **options):
    return read(text, "product,province", "p", format="products", **options)


def test_track_log_has_36_fields_or_more():
    log = track("a", "1") + track("b", "2", fields=86) + track("c", "", fields=36) + track("d", "1", fields=35) + "\n"
    found = read(log, "guid,cityId,trackTime=day", "log", format="track-log")
    assert found.rows == [("a", "1", "2015-08-28"), ("b", "2", "2015-08-28"), ("c", None, "2015-08-28")]
    assert found.counts == {"kept": 3, "field_count": 1, "blank": 1}


@pytest.mark.parametrize("sep", "\t,;|\x01")
def test_the_separator_is_the_one_that_yields_the_width(sep):
    assert products((TEA + RICE).replace("m", "a,b" if sep != "," else '"a;b"').replace("\t", sep)).rows == CLEAN


def test_products_have_exactly_six_fields():
    assert products(TEA + RICE + "x\t" + TEA + "x\t1\t2014/1/1\tm\tEast\n").counts == {"kept": 2, "field_count": 2}


def test_rows_above_the_data_with_no_digit_in_price_and_date_are_headers():
    above = "Prices 2014\t\t\t\t\t\nWare\tPreis\tDatum\tMarkt\tLand\tStadt\n"
    found = products(above + TEA + above + RICE)
    assert (found.rows, found.counts) == (CLEAN, {"kept": 2, "header": 4})


def test_such_a_row_below_the_first_data_row_is_data():
    assert products(TEA + "rice\t\t\tm\tWest\tx\n").rows == CLEAN


def test_a_track_log_header_has_no_digit_in_id_and_time():
    header = track("user2", "town", time="when").replace("1", "row", 1)
    found = read(header + track("a", "1"), "guid", "log", format="track-log")
    assert (found.values, found.counts["header"]) == (["a"], 1)


def test_a_header_that_names_the_columns_may_move_them():
    assert products("省份,产品,价格,日期,市场,城市\nEast,tea,1,2014/1/1,m,\nWest,rice,2,2014/1/1,m,x\n").rows == CLEAN


def test_at_most_a_hundred_rows_pass_as_titles():
    assert products("title\n" * 100 + TEA + RICE).counts == {"kept": 2, "header": 100}
    assert products("title\n" * 101 + TEA + RICE).counts == {"kept": 2, "header": 100, "field_count": 1}


@pytest.mark.parametrize("text", ["just a title\n", "1\t2\t3\n4\t5\t6\n"])
def test_a_file_with_no_row_of_the_right_width_fails(text):
    assert "products has 6" in refusal(text, "product", "p", format="products", max_rejects="100%")


def test_a_tsv_with_every_field_in_quotes_loses_them_unless_they_are_called_plain():
    text = '"tea"\t"1"\t"2014/1/1"\t"m"\t"East"\t""\n'
    assert products(text).rows == [("tea", "East")]
    assert products(text, quote="none").rows == [('"tea"', '"East"')]


def test_key_value_reads_integers_and_checks_them_only_under_a_numeric_key():
    text = '"CITING","CITED"\n1,007\nD4,n/a\n5,4000000000\n,-3\n6,n/a\n7,9223372036854775808\n'
    found = read(text, "key=digits,value=integer", "c", format="key-value")
    assert found.rows == [(True, 7), (False, None), (True, 4_000_000_000), (True, -3)]
    assert found.counts == {"kept": 4, "header": 1, "bad_value": 2}


def test_data_above_a_later_header_is_not_taken_for_titles():
    found = read("Citations\n1,2\n3,4\nkey,value\n5,6\n", "key=digits,value=integer", "c", format="key-value")
    assert [value for is_digits, value in found.rows if is_digits] == [2, 4, 6]
