"""`count`, `distinct` and `--where`."""

import gzip
import json
import lzma

import pytest

import uniques
from support import rows, text_of, totals, without_text


@pytest.fixture
def count(spark):
    return lambda *paths, **options: uniques.run("count", *paths, spark=spark, **options)


def test_ids_are_text_less_unicode_white_space(count, write):
    ids = ["007", "07", "7", "\u30007\xa0", "7\t", "90000000000000000001", "90000000000000000002", "\\N", "n/a"]
    result = count(write("a.csv", "\n".join(["uid", *ids])), id="UID", null="n/a")
    assert rows(result) == [(5, 7)]
    assert totals(result.ledger) == {"kept": 7, "header": 1, "missing_id": 2}


@pytest.mark.parametrize("approx", [False, True])
def test_an_id_of_several_columns_is_missing_only_when_all_are(count, write, approx):
    result = count(write("a.csv", "a,b,c\nx,,1\nx,,1\n,x,1\nx,y,1\n,,1\n"), id="a,b", approx=approx)
    assert rows(result) == [(3, 4)]
    assert ("approx" in result.ledger) == approx


def test_an_estimate_is_within_the_bound_that_the_ledger_states(count, write):
    result = count(write("a.csv", "id\n" + "\n".join(map(str, range(50_000)))), id="id", approx=True)
    assert rows(result) == [(pytest.approx(50_000, rel=result.ledger.approx["error_bound"]), 50_000)]


def test_totals_are_true_counts_and_come_first(count, write):
    path = write("a.csv", "u,g\n1,!\n1,(all)\n1,\n2,\n")
    assert rows(count(path, id="u", by="g", totals=True)) == [
        ("(all)", 2, 4),
        (None, 2, 2),
        ("!", 1, 1),
        ("(all)", 1, 1),
    ]


def test_formats_mix_and_each_header_maps_its_own_columns(count, write):
    files = [
        write("a.csv", "uid,city\n7,East\n"),
        write("b.tsv.gz", gzip.compress(b"Export\nCity\tUID\nEast\t8\n")),
        write("c.jsonl", '{"uid": 7, "city": "East"}\n{"uid": "9"}\n'),
    ]
    assert rows(count(*files, id="uid", by="city")) == [(None, 1, 1), ("East", 2, 3)]


def test_odd_names_nested_folders_and_repeats_are_each_read_once(spark, write, tmp_path):
    for name in ("_x", "a[1]", "a1", "10:00 北京.log", ".hidden", "_SUCCESS"):
        write(f"in/{name}", f"{name}\nsame\n")
    write("in/day=2/deep/x", lzma.compress(b"packed\nsame\n"))
    (tmp_path / "in" / "link").symlink_to("a1")

    result = uniques.run("dedup", tmp_path / "in", tmp_path / "in" / "a[1]", tmp_path / "in" / "_*", spark=spark)

    assert rows(result) == [("10:00 北京.log",), ("_x",), ("a1",), ("a[1]",), ("packed",), ("same",)]
    assert result.ledger.read == 10
    assert {path.rpartition("/")[2] for path in result.ledger.passed_over} == {".hidden", "_SUCCESS"}


def test_a_quoted_line_break_at_a_cut_changes_nothing(count, write):
    path = write("a.csv", "id,note\n" + "".join(f'u{n % 7},"x\nu9,y\nu9,z"\n' for n in range(40)))
    result = count(path, id="id", partitions=5)
    assert (rows(result), totals(result.ledger)) == ([(7, 40)], {"kept": 40, "header": 1})


def test_the_sessions_zone_does_not_move_the_day(spark, count, write):
    path = write("a.csv", "t,u\n2024-12-31T23:30:00Z,a\n1735687800,b\n2024-01-02,c\n")
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    try:
        assert rows(count(path, id="u", time="t", every="day")) == [("2024-01-02", 1, 1), ("2024-12-31", 2, 2)]
        assert rows(count(path, id="u", time="t", every="week")) == [("2024-W01", 1, 1), ("2025-W01", 2, 2)]
    finally:
        spark.conf.unset("spark.sql.session.timeZone")


def test_a_column_name_is_never_parsed_as_sql(count, write):
    names = ["a.b`; drop", "uniques"]
    result = count(write("a.tsv", "\t".join(["u", *names]) + "\n1\tx\ty\n"), id="u", by=names)
    assert result.frame.columns == ["a.b`; drop", "uniques_", "uniques", "records"]
    assert rows(result) == [("x", "y", 1, 1)]


ORDERS = (
    "id,price,城市,unit price,at\na,1.5,北京,9,2014/10/3\nb,10,上海,10,2014-9-30 08:00\nc,1,北京,,\nd,,,2,20141101\n"
)


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ("price > 1", "ab"),
        ("price * 2 between 2 and 3 and 城市 = '北京'", "ac"),
        ("`Unit Price` + 0 > price", "a"),
        ("城市 is null or id like 'b%'", "bd"),
        ("at >= '2014-10-1'", "ad"),
        ("year(at) = 2014 and at < date '2014-10-04'", "ab"),
        ("id in ('a', 'price')", "a"),
    ],
)
def test_where_compares_numbers_and_times_as_such(spark, write, where, ids):
    result = uniques.run("distinct", write("a.csv", ORDERS), spark=spark, id="id", where=where)
    assert rows(result) == [(letter,) for letter in ids]
    assert totals(result.ledger) == {"kept": len(ids), "filtered": 4 - len(ids), "header": 1}


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("prise > 1", "id, price, 城市"),
        ("price >", "not a SQL condition"),
        ("price > `unit price`", "text, numbers or times"),
        ("id in (select 1)", "one record at a time"),
        ("upper(id)", "not a condition"),
        ("nothing(id)", "nothing"),
        ("at > '03/10/2014'", "year first"),
    ],
)
def test_a_wrong_where_is_named(count, write, where, message):
    with pytest.raises(uniques.UsageError, match=message):
        count(write("a.csv", ORDERS), id="id", where=where)


def test_rejects_are_saved_by_file_and_line(count, write, tmp_path):
    lines = ["id;price", *(f"u{n};{n}" for n in range(60))]
    lines[3], lines[58] = "u2;1 kg", "cut"
    path = write("a.csv", "\n".join(lines))

    result = count(path, id="id", where="price >= 0", rejects=tmp_path / "rejects", partitions=3)

    saved = [json.loads(line) for line in text_of(tmp_path / "rejects").splitlines()]
    assert saved == [
        {"path": str(path), "line": 4, "reason": "bad_value", "record": "u2;1 kg"},
        {"path": str(path), "line": 59, "reason": "field_count", "record": "cut"},
    ]
    assert result.ledger.reject_samples == without_text(saved)


def test_a_file_that_changes_is_read_anew(count, write):
    assert rows(count(write("a.csv", "u\n1\n1\n"), id="u")) == [(1, 2)]
    assert rows(count(write("a.csv", "u\n1\n2\n"), id="u")) == [(2, 2)]
