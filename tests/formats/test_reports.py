"""Tables as spreadsheets and exports lay them out: only their records are counted."""

import pytest

from formats.harness import read, refusal

IDS = {"required": (("f0",),)}


def both_ways(text, columns, **options):
    """The outcome, which small blocks and several tasks must not change."""
    found, cut = read(text, columns, **options), read(text, columns, block=7, tasks=3, **options)
    assert (cut.rows, cut.counts, cut.rejects) == (found.rows, found.counts, found.rejects)
    return found


@pytest.mark.parametrize(
    "header",
    [
        "city,uid,amount,\n,,gross,net\n",
        "city,uid,amount,amount\ncity,uid,gross,net\n",
        "Orders,,,\ncity,uid,amount,\n,,gross,net\n",
        ",,amount,\ncity,uid,gross,net\n",
        "city,uid,2025,\n,,gross,net\n",
        "city,uid,gross,net\ncity,uid,(EUR),(EUR)\n",
        "city,uid,gross,net\n城市,uid,含税,不含税\n",
        "Orders,Orders,Orders,March\ncity,uid,gross,net\n",
    ],
)
def test_a_header_of_two_rows_names_its_columns_from_both(header):
    text = header + "East,a,2,1\nWest,b,4,3\n"
    found = both_ways(text * 2, "uid,net", **IDS)
    assert found.rows == [("a", "1"), ("b", "3")] * 2
    assert found.counts == {"kept": 4, "header": 2 * header.count("\n")}
    assert read(text, "2,4", header=True).rows == [("a", "1"), ("b", "3")]


def test_a_name_under_several_headings_goes_by_its_heading():
    text = "uid,March,,April,\n,n,net,n,net\na,1,2,3,4\n"
    assert read(text, "uid,April net").rows == [("a", "4")]
    assert "uid, March n, March net, April n, April net" in refusal(text, "March")


@pytest.mark.parametrize("first", [",1,2", "a,x,y", ",x,"])
def test_a_first_record_is_no_second_row_of_the_header(first):
    assert read(f"uid,note,\n{first}\nb,z,\n", "uid,note").counts == {"kept": 2, "header": 1}


@pytest.mark.parametrize(
    "subtotal",
    [
        *(
            f"{label},,3"
            for label in ("小计", "合 计：", "汇总", "East 汇总", "East小计", "Subtotal", "East Total", "Total")
        ),
        ',小计,"3.00"',
        "小计（East）,two ids,3",
        "East,小计,3",
        "East 汇总,,1.5",
        "East,汇总,3",
        "East,Total,¥3",
    ],
)
def test_subtotals_are_no_records(subtotal):
    group = f"East,a,1\nEast,b,2\n{subtotal}\n"
    found = both_ways(f"city,uid,n\n{group}{group}Grand Total,,6\n", "uid")
    assert (found.values, found.counts["total_row"]) == (["a", "b"] * 2, 3)


def test_any_number_of_subtotals_passes_unless_rejects_are_limited():
    text = "uid,n\n" + "a,1\n小计,1\n" * 20 + "合计,20\n"
    assert read(text, "uid").counts == {"kept": 20, "header": 1, "total_row": 21}
    assert "total_row" in refusal(text, "uid", max_rejects="0")


def test_subtotals_of_subtotals_are_known_by_their_sums():
    text = "r,c,n\nE,x,1\nE,x,2\n,x Total,3\nE,y,4\n,y Total,4\nE Total,,7\nW,z,5\nW Total,,5\n"
    assert both_ways(text, "n").values == ["1", "2", "4", "5"]


@pytest.mark.parametrize(
    "name", ["Colgate Total", "Total", "Total Recall", "面试题汇总", "问题 汇总", "汇总表", "total"]
)
@pytest.mark.parametrize("end", ["", "Grand Total,9\n"])
def test_a_name_like_a_totals_is_a_record(name, end):
    assert both_ways(f"name,n\na,1\n{name},5\nb,3\n{end}", "name").values == ["a", name, "b"]


@pytest.mark.parametrize("total", ["合计", "Total", "Total (2 rows)"])
@pytest.mark.parametrize("notes", ["制表人：某某,,\n", "\nAnn,,\n", "Made by Ann\n", "Rows:,2,\n,,\nSource: shop,,\n"])
def test_notes_under_a_total_are_no_records(total, notes):
    found = both_ways(f"uid,city,n\na,x,1\nb,y,2\n{total},,3\n{notes}", "uid")
    assert (found.values, [reject[1:3] for reject in found.rejects]) == (["a", "b"], [(4, "total_row")])


def test_notes_end_at_the_header_of_a_joined_file():
    assert both_ways("uid,n\na,1\n合计,1\n制表人：某某,\n" * 2, "uid").values == ["a", "a"]


def test_a_label_with_no_amount_after_it_is_a_value():
    assert read("uid,query\na,合计\nb,Total\n", "uid").values == ["a", "b"]


def test_records_may_follow_a_total():
    assert both_ways("uid,n\n合计,3\na,\nb,3\n", "uid").values == ["a", "b"]
    assert both_ways("uid,n\na,1\nTotal,3\nShell,\n", "uid").values == ["a", "Total", "Shell"]


def test_at_most_a_hundred_rows_pass_as_notes():
    assert read("uid,n\na,1\n合计,1\n" + "note,\n" * 100, "uid").counts["kept"] == 1
    assert read("uid,n\na,1\n合计,1\n" + "note,\n" * 101, "uid").counts["kept"] == 102


@pytest.mark.parametrize(
    "second",
    [
        "\nday,orders,views\n2025-03-01,1,2\n",
        ",,\nBy day,,\n\nday,orders,views\n2025-03-01,1,2\n",
        "合计,,3\nday,orders,views\n2025-03-01,1,2\n",
        "\nregion,orders,\nEast,1,\n",
        "\nregion,city,\nEast,x,\n",
    ],
)
@pytest.mark.parametrize(("block", "tasks"), [(None, 1), (5, 4)])
def test_a_second_table_is_refused(second, block, tasks):
    assert "a second table" in refusal("uid,city,n\na,x,1\nb,y,2\n" + second, "uid", block=block, tasks=tasks)


@pytest.mark.parametrize("row", ["c,z,3", "c,z,", "c,z,n/a", "c,,"])
def test_a_record_below_a_blank_row_starts_no_second_table(row):
    assert both_ways(f"uid,city,n\na,x,1\nb,y,2\n\n{row}\nd,w,4\n", "uid").values == list("abcd")


@pytest.mark.parametrize("sep", ",\t")
@pytest.mark.parametrize("cell", ['="007"', '"=""007"""', '="007" '])
def test_a_formula_that_guards_text_is_that_text(sep, cell):
    other = '"=""x"""' if cell.startswith('"') else '="x"'
    found = read(f"uid{sep}note\n{cell}{sep}{other}\n007{sep}=1+1\n", "uid,note")
    assert found.rows == [("007", "x"), ("007", "=1+1")]


def test_backticks_go_where_all_of_a_rows_values_have_one():
    bill = '时间,用户,金额\n`2025-03-01,`007,`1.00\n"`2025-03-02",`,"`1,200"\n`ls`,b,`x\n总交易单数,总金额\n`2,`3.00\n'
    found = both_ways(bill, "时间,用户,金额")
    assert found.rows == [("2025-03-01", "007", "1.00"), ("2025-03-02", None, "1,200"), ("`ls`", "b", "`x")]
    assert found.counts == {"kept": 3, "header": 3}


@pytest.mark.parametrize("value", ["1.10101E+17", "1,23457E+11", "1.38E+10", "1E+15", "1.1010119900307e+17"])
def test_an_id_that_a_spreadsheet_rounded_fails_the_run(value):
    text = f"uid;n\n7;1\n{value};{value}\n"
    assert f"the id {value} in column 'uid'" in refusal(text, "uid", **IDS)
    assert read(text, "n").values == ["1", value]


@pytest.mark.parametrize("value", ["1E+5", "1.2E+09", "1.3800000001E+10", "12E+17", "1E17", "+8613800000002"])
def test_an_id_that_has_lost_no_digits_is_kept(value):
    assert read(f"uid\n{value}\n", "uid", **IDS).values == [value]


@pytest.mark.parametrize(
    "notes",
    [
        "\n制表人：王五,,\n注：金额含税,,\n",
        ",,\nMade by: Ann\nconfidential\n\n",
        "----------\n共2笔记录\n已收入:0笔,0.00元\n导出时间:[2025-04-01 10:00:00]\n",
    ],
)
def test_notes_need_no_total_above_them(notes):
    found = both_ways(f"uid,city,n\na,x,1\nb,,\n{notes}", "uid")
    assert (found.values, found.rejects) == (["a", "b"], [])


@pytest.mark.parametrize("rest", ["\nc,,\n", "Alien: Covenant,,\n", "\nAlien: Covenant,,\nd,y,2\n"])
def test_a_record_with_one_value_is_no_note(rest):
    rows = [line.split(",")[0] for line in rest.split("\n") if line]
    assert both_ways(f"uid,city,n\na,x,1\n{rest}", "uid").values == ["a", *rows]


@pytest.mark.parametrize("gap", ["", "\n"])
def test_joined_exports_may_have_titles_that_differ(gap):
    text = f"三月订单,,\nuid,city,n\na,x,1\nb,,\n{gap}四月订单,,\nuid,city,n\nc,x,3\n"
    assert both_ways(text, "uid").values == ["a", "b", "c"]


def test_a_line_between_a_gap_and_a_header_is_in_doubt():
    assert "may be a record, or the title" in refusal("uid,n\na,1\n\nApril,\nuid,n\nc,3\n", "uid")


@pytest.mark.parametrize("label", ["共计", "合计金额", "总和", "Sum"])
def test_a_rarer_label_marks_a_total_only_with_the_sum(label):
    table = f"uid,city,n\na,x,10\nb,y,20\n{label},,"
    assert both_ways(f"{table}30\n", "uid").values == ["a", "b"]
    assert both_ways(f"{table}7\n", "uid").values == ["a", "b", label]


def test_the_footer_of_sql_server_is_no_id():
    text = "uid\n---\na\nCarl\n\n(2 rows affected)\n\nCompletion time: 2025-03-04T10:00:00.12+08:00\n"
    assert both_ways(text, "uid").values == ["a", "Carl"]


@pytest.mark.parametrize(("notes", "rejected"), [(100, 0), (101, 101)])
def test_only_so_many_rows_under_a_rule_are_notes(notes, rejected):
    found = read("uid,city\na,x\n-----\n" + "remark\n" * (notes - 1), "uid", max_rejects="100%")
    assert (found.values, len(found.rejects)) == (["a"], rejected)
