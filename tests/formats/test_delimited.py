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
    "separator after every row but the header": "uid,city\nu1,East,\nu2,West,\t\n",
    "24 titles": "Statement\n" * 12 + "Note: a, b\n" * 12 + "uid,n,city\nu1,1,East\nu2,2,West\n",
    "any sep line": "SEP=:\r\nuid:city\r\nu1:East\r\nu2:West\r\n",
    "sep line for a tab": "sep=\\t\nuid\tcity\nu1\tEast\nu2\tWest\n",
    "tab, all in quotes": '"uid"\t"city"\n"u1"\t"East"\n"u2"\t"West"\n',
    "footer": "uid|city\nu1|East\nu2|West\n(2 rows)\n",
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
    assert "field_count" in refusal("uid,city\nu1,East,1\nu2,West,2\n", "1", header=True)


def test_a_separator_after_every_row_hides_no_shifted_row():
    found = read("a,b,c\n" + "1,2,3,\n" * 5 + "1,x,y,3,\n1,x,y,3\n1,3,\n4,5,6\n", "c")
    assert (found.values, found.counts["field_count"]) == (["3"] * 5 + ["6"], 3)
    assert read("a,b,c\n1,2,\n1,2,\n1,x,y,\n", "b").values == ["2", "2"]


@pytest.mark.parametrize("footer", ["(2 rows)", "\n(2 rows affected)", "(2 行记录)", "2 rows selected."])
def test_a_query_tools_footer_is_no_id(footer):
    found = read(f" id\n----\n a\n(b)\n{footer}\n\n" * 2, "id")
    assert (found.values, found.counts["header"], found.rejects) == (["a", "(b)"] * 2, 6, [])


@pytest.mark.parametrize("above", ["Statement\n" * 24, "Statement,,\n" * 24, "sep=,\n\n" + "Export\n" * 22])
def test_the_header_is_found_below_more_titles_than_there_are_records(above):
    found = read(above + "uid,city,n\nu1,East,1\nu2,West,2\n", "1,2", header=True)
    assert (found.rows, found.audit.files[0].shape.header_row) == (CLEAN, 25)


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
        ('"uid"\tcity\nu1\t5" nail\n', "uid", "give --quote double"),
        ("\ufeff<html><body><table><tr><td>uid</td></tr></table>", "uid", "it is HTML"),
        ("sep=§\nuid§city\n", "uid", "one ASCII character"),
        ("title\n" * 101 + "uid,city\n" + "u1,East\n" * 30, "uid", "no column 'uid'"),
        ("u1,East\ru2,West\ru3,West\n", "1", "some of its lines end with CR alone"),
        ('uid,note\ru1,"a\nb\nc"\ru2,"d\ne\nf"\r', "uid", "some of its lines end with CR alone"),
    ],
)
def test_what_cannot_be_read_names_the_cause(text, columns, cause):
    assert cause in refusal(text, columns)


@pytest.mark.parametrize("details", ["city,East\n\n", "city,East\n", "city,East\nday,2025-03-01\n", "7,city\n"])
def test_details_that_could_be_the_header_are_refused(details):
    assert "header could be" in refusal(details + "uid,city\nu1,West\n", "city")


@pytest.mark.parametrize("details", ["city,East\n", "city,East,\n", "Export,,\ncity,East,\nday,2025-03-01,\n\n"])
def test_details_above_a_wider_header_are_titles(details):
    assert read(details + "uid,city,n\nu1,West,1\n", "city").values == ["West"]


def test_a_value_may_equal_its_columns_name():
    assert read("word,kind\ngo,verb\nword,noun\n", "word").values == ["go", "word"]
    assert "header could be" in refusal("city,East\ncity,uid\nWest,u1\n", "city")


def test_a_header_that_comes_with_a_joined_file_is_skipped():
    rows = "茶\t1\t2014/1/1\tm\tEast\tx\n产品\t价格\t日期\t市场\t省份\t城市\n产品\t1\t2014/1/1\tm\tWest\tx\n"
    found = read(rows, "product,province", format="products")
    assert (found.rows, found.counts) == ([("茶", "East"), ("产品", "West")], {"kept": 2, "header": 1})


def test_a_file_that_starts_with_nul_bytes_is_refused():
    assert "NUL bytes" in str(refusal(bytes(10240), "line", format="lines"))
