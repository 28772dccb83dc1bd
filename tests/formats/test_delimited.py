import pytest

from formats.harness import read, refusal

CLEAN = [("u1", "East"), ("u2", "West")]
SAVED = {
    "tab": "uid\tcity\nu1\tEast\nu2\tWest",
    "semicolon": "uid;price;city\nu1;1,5;East\nu2;2,5;West\n",
    "pipe": "uid|city\nu1|East\nu2|West\n",
    "hive": "uid\x01city\nu1\x01East\nu2\x01West\n",
    "bom, crlf and quotes": '\ufeff"uid","city"\r\n"u1","East"\r\n"u2","West"\r\n',
    "cr": "uid,city\ru1,East\ru2,West\r",
    "doubled cr": "uid,city\r\r\nu1,East\r\r\nu2,West\r\r\n",
    "case, spaces and order": " City , UID\nEast\u3000,\xa0u1\n\tWest, u2 \n",
    "space before quotes": 'uid, note, city\nu1, "a, b", "East"\nu2, "", "West"\n',
    "titles": "Export, of March\nuid,,\n\n,,\nuid,city,n\nu1,East,1\nu2,West,2\n",
    "joined exports": "Export,,\nn,uid,city\n1,u1,East\n\n\ufeffExport,,\nN,Uid,CITY\n2,u2,West\n",
    "ruled as by sqlcmd": "uid,city\n---,----\nu1,East\nu2,West\n",
    "sep line": "sep=;\nuid;city\nu1;East\nu2;West\n",
    "separator after the header": "uid,city,\nu1,East\nu2,West,\n",
    "blank rows": '\n\nuid,city\n \n,\nu1,East\n"",""\nu2,West\n\n',
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_saved_any_way_gives_the_clean_result(way):
    found = read(SAVED[way], "uid,city")
    assert (found.rows, found.rejects) == (CLEAN, [])


def test_each_files_own_header_maps_its_columns():
    found = read({"a.csv": "uid,city\nu1,East\nuid,city\n", "b.csv": "March\nCity; UID\nWest;u2\n"}, "uid,city")
    assert (found.rows, found.counts) == (CLEAN, {"kept": 2, "header": 4})


def test_ids_are_text_and_blank_or_null_ones_are_missing():
    found = read(
        "id,n\n007,\n7,\n90000000000000000001,\n\\N,1\n\u3000,1\nNULL,1\n", "id", required=(("f0",),), null=("NULL",)
    )
    assert (found.values, found.counts["missing_id"]) == (["007", "7", "90000000000000000001"], 3)


def test_an_id_of_several_columns_is_missing_only_when_all_are():
    found = read("a,b,n\nx,,1\n,y,1\n,,1\n", "a,b", required=(("f0", "f1"),))
    assert found.rows == [("x", None), (None, "y")]


@pytest.mark.parametrize("sep", ",;")
def test_quotes_follow_rfc_4180_for_comma_and_semicolon(sep):
    found = read('a,b\n"x,""y""\nz",5" nail\n",",\n'.replace(",", sep), "a,b")
    assert found.rows == [(f'x{sep}"y"\nz', '5" nail'), (sep, None)]


@pytest.mark.parametrize("sep", "\t|\x01")
def test_quotes_are_plain_characters_otherwise(sep):
    assert read(f'a{sep}b\n"big{sep}1\nend"{sep}2\n', "a").values == ['"big', 'end"']


def test_a_quote_that_opens_a_long_tsv_does_not_make_it_a_csv():
    assert read('"big, red\t1\n' + "x\t2\n" * 9000, "2", "a.tsv").values == ["1"] + ["2"] * 9000


def test_a_first_row_longer_than_the_head_keeps_its_columns():
    assert read('a,b,"' + "line\n" * 9000 + '"\nc,d,e\n', "2").values == ["b", "d"]


@pytest.mark.parametrize("text", ['a,b\n1,"cut', 'a,b\n1,"open\n2,x\n3,"next"\n'])
def test_an_unclosed_quote_fails_by_name(text):
    assert refusal(text, "a").startswith("a.csv: a quote is not closed")


def test_rows_of_another_width_are_rejected_whatever_the_job_reads():
    found = read("a,b,c\n1,2,3\n4,5\n6,7,8,9\n1,,\n", "a")
    assert (found.values, [reject[1:3] for reject in found.rejects]) == (
        ["1", "1"],
        [(3, "field_count"), (4, "field_count")],
    )


def test_positions_imply_no_header():
    assert read("uid,city\nu1,East\n", "2").values == ["city", "East"]
    assert read("sep=,\nu1,East\n", "1").values == ["u1"]


@pytest.mark.parametrize("above", ["", "Export\n", "Export,,\n", "sep=,\n"])
def test_header_with_positions_is_the_first_row_below_the_titles(above):
    assert read(above + "uid,city,n\nu1,East,1\nu2,West,2\n", "1,2", header=True).rows == CLEAN


def test_a_narrower_header_never_costs_the_first_record_in_silence():
    assert "field_count" in refusal("uid,city\nu1,East,\nu2,West,\n", "1", header=True)


def test_sep_names_any_other_separator():
    assert read("uid:city\nu1:East\nu2:West\n", "uid,city", "a.txt", sep=":").rows == CLEAN


def test_a_header_proves_a_file_of_any_ending_to_be_delimited():
    assert read(SAVED["pipe"], "uid,city", "export.txt").rows == CLEAN
    assert "--format" in refusal("u1|East\n", "1", "export.txt")


def test_a_last_total_row_is_rejected_and_any_other_is_a_record():
    found = read("name,n\nTotal,1\nShell,2\nTotal,3\n\n", "name")
    assert (found.values, found.rejects) == (["Total", "Shell"], [("a.csv", 4, "total_row", "Total,3")])


@pytest.mark.parametrize(
    ("text", "columns", "cause"),
    [
        ("uid,city\nu1,East\n", "user", "no column 'user'. The columns are: uid, city."),
        ("Export,,\nuid,city,n\nu1,East,1\n", "user", "The columns are: uid, city, n."),
        ("uid,uid\nu1,u2\n", "uid", "columns 1 and 2 are each named 'uid'"),
        ("u1,East\n", "3", "its rows have 2 fields"),
        ("u1;1,5\nu2;2,5\n", "1", "Give --sep"),
        ("uid,city\nu1,East\ncity,uid\nWest,u2\n", "uid", "a second header has other columns or another order"),
        ("uid,city,n\nu1,East,1\ncity,uid,m\nWest,u2,2\n", "uid", "a second header has other columns"),
        ('"uid"\t"city"\n"u1"\t"East"\n', "uid", "Quotes are plain characters"),
        ("title\n" * 21 + "uid,city\n" + "u1,East\n" * 30, "uid", "no column 'uid'"),
        ("u1,East\ru2,West\ru3,West\n", "1", "some of its lines end with CR alone"),
        ('uid,note\ru1,"a\nb\nc"\ru2,"d\ne\nf"\r', "uid", "some of its lines end with CR alone"),
    ],
)
def test_what_cannot_be_read_names_the_cause(text, columns, cause):
    assert cause in refusal(text, columns)


def test_details_that_could_be_the_header_are_refused():
    assert "header could be" in str(refusal("city,East\n\nuid,city\nu1,West\n", "city"))


def test_a_header_that_comes_with_a_joined_file_is_skipped():
    rows = "茶\t1\t2014/1/1\tm\tEast\tx\n产品\t价格\t日期\t市场\t省份\t城市\n产品\t1\t2014/1/1\tm\tWest\tx\n"
    found = read(rows, "product,province", format="products")
    assert (found.rows, found.counts) == ([("茶", "East"), ("产品", "West")], {"kept": 2, "header": 1})


def test_a_file_that_starts_with_nul_bytes_is_refused():
    assert "NUL bytes" in str(refusal(bytes(10240), "line", format="lines"))
