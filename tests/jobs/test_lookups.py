"""Lookups, against DuckDB's left join; an input's own options; and `compare`."""

import csv
import json
import random

import duckdb
import openpyxl
import pandas as pd
import pytest

import uniques
from support import rows, totals
from uniques.errors import DataError, UsageError
from uniques.plan.own_options import without_options

pytestmark = pytest.mark.slow

IN_ORDER = "ORDER BY ALL NULLS FIRST"


def saved(path, header, records, encoding="utf-8"):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file).writerows([header, *records])
    return str(path)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """The files by name, and DuckDB with a table of each. Some keys are missing, unknown, or repeated alike."""
    folder, draw, database = tmp_path_factory.mktemp("lookups"), random.Random(7), duckdb.connect()
    cities = [(f"C{n}", draw.choice(["上海", "江苏", "Ost", None]), f"{draw.randrange(900)}.5") for n in range(12)]
    tables = {
        "events": (
            ["u", "city", "shop", "day"],
            [
                (
                    draw.choice([None, *(f"u{n}" for n in range(60))]),
                    draw.choice([None, "c3", *(f"C{n}" for n in range(15))]),
                    draw.choice([None, "a", "b"]),
                    f"2025-03-0{draw.randint(1, 4)}",
                )
                for _ in range(700)
            ],
        ),
        "cities": (["id", "省", "pop"], [*cities, *cities[:3], (None, "nowhere", "1")]),
        "provinces": (["name", "region"], [("上海", "East"), ("江苏", "East"), ("Ost", "Far")]),
        "shops": (["city", "shop", "kind"], [(f"C{n}", s, f"k{n % 3}{s}") for n in range(9) for s in ("a", None)]),
    }
    files = {}
    for name, (header, records) in tables.items():
        files[name] = saved(folder / f"{name}.csv", header, records, "gb18030" if name == "cities" else "utf-8")
        database.from_df(pd.DataFrame(records, columns=header)).create(name)
    database.sql(
        """CREATE VIEW joined AS SELECT e.*, c.id, 省, pop::DECIMAL(9, 1) AS pop, region FROM events e
        LEFT JOIN (SELECT DISTINCT * FROM cities) c ON city = c.id LEFT JOIN provinces ON 省 = name
        WHERE u IS NOT NULL"""
    )
    files["c"] = f"c={files['cities']}?encoding=gb18030 ON city=id"
    return files, lambda sql: database.sql(sql).fetchall()


def test_groups_conditions_and_measures_of_chained_lookups(spark, shop):
    files, ask = shop
    options = {"by": "p.region", "where": "c.pop > 200 OR c.id IS NULL", "measure": "n=sum(c.pop)", "partitions": 2}
    lookups = [files["c"], f"p={files['provinces']} on c.省=name"]
    result = uniques.run("count", files["events"], id="u", lookup=lookups, spark=spark, **options)
    kept = "FROM joined WHERE pop > 200 OR id IS NULL"
    expected = ask(f"SELECT region, count(DISTINCT u), count(*), sum(pop) {kept} GROUP BY 1 {IN_ORDER}")
    assert rows(result) == expected
    counts = ask(f"SELECT count(*), count(*) - count(id), count(*) - count(region) {kept}")[0]
    found = result.ledger.lookups
    assert (totals(result.ledger)["kept"], found["c"].unmatched, found["p"].unmatched) == counts
    assert totals(found["c"]) == {"kept": 15, "header": 1, "missing_id": 1}
    assert f"lookup c: {counts[1]} records have no match; read 17 records in 1 file; kept 15" in result.remarks


@pytest.mark.parametrize("broadcast_rows", [0, 1000])
def test_keys_match_as_ids_do_and_a_segment_narrows_the_unmatched(spark, shop, monkeypatch, broadcast_rows):
    monkeypatch.setattr("uniques.plan.derived.lookups._BROADCAST_ROWS", broadcast_rows)
    files, ask = shop
    options = {"by": "s.kind", "normalize": "case", "never": "s.city = 'C1'"}
    result = uniques.run(
        "count", files["events"], id="u", lookup=f"s={files['shops']} ON city,shop", spark=spark, **options
    )
    on = "lower(e.city) = lower(s.city) AND e.shop IS NOT DISTINCT FROM s.shop"
    every = (
        f"WITH j AS (SELECT u, lower(kind) AS kind, s.city FROM events e LEFT JOIN shops s ON {on} WHERE u IS NOT NULL)"
    )
    kept = "FROM j WHERE u NOT IN (SELECT u FROM j WHERE city = 'C1')"
    assert rows(result) == ask(f"{every} SELECT kind, count(DISTINCT u), count(*) {kept} GROUP BY 1 {IN_ORDER}")
    assert [(result.ledger.lookups["s"].unmatched,)] == ask(f"{every} SELECT count(*) - count(kind) {kept}")


def test_a_store_by_city_answers_by_province(spark, shop, tmp_path):
    files, ask = shop
    store, lookup = uniques.Store(tmp_path / "s", spark), files["c"]
    with pytest.raises(UsageError, match="load takes no --lookup"):
        store.load(files["events"], id="u", time="day", lookup=lookup)
    store.load(files["events"], id="u", time="day", by="city")
    result = store.query(lookup=lookup, by="c.省", where="c.pop > 200 OR city > 'C9' OR city = 'C13'")
    kept = "FROM joined WHERE pop > 200 OR city > 'C9' OR city = 'C13'"
    assert rows(result) == ask(f"SELECT 省, count(DISTINCT u), count(*) {kept} GROUP BY 1 {IN_ORDER}")
    assert [(result.ledger.lookups["c"].unmatched,)] == ask(f"SELECT count(*) - count(id) {kept}")
    pairs = "FROM joined a JOIN joined b USING (u) WHERE a.省 < b.省 OR (a.省 IS NULL AND b.省 IS NOT NULL)"
    expected = ask(f"SELECT a.省, b.省, count(DISTINCT u) {pairs} GROUP BY 1, 2 {IN_ORDER}")
    assert rows(store.overlap(lookup=lookup, by="c.省")) == expected


def test_only_a_used_column_makes_two_matches(spark, write):
    events, table = write("e.csv", "u,k\na,1\nb,2\n"), write("t.csv", "id,p,q\n1,x,1\n1,x,2\n")
    options = {"id": "u", "lookup": f"t={table} ON k=id", "spark": spark}
    assert rows(uniques.run("count", events, by="t.p", **options)) == [(None, 1, 1), ("x", 1, 1)]
    with pytest.raises(DataError, match=r"t\.csv has rows with id '1' that differ in q"):
        uniques.run("count", events, by="t.q", **options)
    with pytest.raises(UsageError, match=r"--lookup t: .*no column 'r'"):
        uniques.run("count", events, by="t.r", **options)


def test_a_bad_value_counts_against_the_records_that_match_it(spark, write):
    events, table = write("e.csv", "u,k\na,1\nb,2\nc,3\nd,1\n"), write("t.csv", "id;n\n1;1,500\n2;many\n")
    lookup = f"t={table}?decimal=, ON k=id"
    result = uniques.run("dedup", events, key="k", lookup=lookup, where="t.n < 2", max_rejects=1, spark=spark)
    assert rows(result) == [("a,1",)]
    assert totals(result.ledger) == {"kept": 1, "header": 1, "bad_value": 1, "filtered": 1, "duplicate": 1}


def test_a_looked_up_time_picks_the_survivor(spark, write):
    events, table = write("e.csv", "u,k\na,1\na,2\na,3\n"), write("t.csv", "k,at\n1,2025/1/9\n2,2025/1/10\n")
    result = uniques.run("dedup", events, key="u", keep="latest:t.at", lookup=f"t={table} ON k", spark=spark)
    assert rows(result) == [("a,2",)]


def test_describe_shows_a_lookups_columns(spark, write):
    lookup = {"t": (pd.DataFrame({"id": [1, 3], "p": ["x", "y"]}), "k=id")}
    result = uniques.run("describe", write("e.csv", "k\n1\n2\n"), lookup=lookup, spark=spark)
    assert rows(result) == [("k", 2, 0, "1"), ("t.id", 1, 1, "1"), ("t.p", 1, 1, "x")]


def test_a_lookups_input_is_planned_and_kept_clear_of(write):
    events, table = write("e.csv", "u,k\na,1\n"), write("t.csv", "id,p\n1,x\n")
    options = {"id": "u", "by": "t.p", "lookup": f"t={table} ON k=id"}
    plan = uniques.run("count", events, explain=True, **options)
    assert f"Read {table} (about 0.0 MB), for --lookup t." in plan
    assert "by --lookup t, from the row that matches k." in plan
    with pytest.raises(UsageError, match="input"):
        uniques.run("count", events, output=table, overwrite=True, **options)


@pytest.fixture
def mixed(tmp_path):
    """Three paths with their own options, of which two name one workbook; and the folder that also has the first."""
    (folder := tmp_path / "in").mkdir()
    saved(folder / "plain.csv", ["u", "at"], [("NA", "2025-03-01")])
    odd = saved(folder / "odd.csv", ["u", "at"], [("张", "02/03/2025"), ("NA", "02/03/2025")], "gb18030")
    book = openpyxl.Workbook()
    for name, record in (("R&D", ("a", "2025-03-03")), ("May", ("b", "2025-03-04"))):
        sheet = book.create_sheet(name)
        sheet.append(("u", "at"))
        sheet.append(record)
    book.save(tmp_path / "b.xlsx")
    sheets = [f"{tmp_path}/b.xlsx?sheet={name}" for name in ("R&D", "May")]
    return [folder, f"{odd}?encoding=gb18030&null=NA&time-format=%d/%m/%Y", *sheets]


def test_each_path_is_read_with_its_own_options(spark, mixed, tmp_path):
    expected = [(f"2025-03-0{day}", 1, 1) for day in (1, 2, 3, 4)]
    assert rows(uniques.run("count", *mixed, id="u", time="at", every="day", spark=spark)) == expected
    store = uniques.Store(tmp_path / "s", spark)
    store.load(*mixed, id="u", time="at")
    assert len(store.load(*mixed).ledger["skipped_files"]) == 4
    assert rows(store.query(every="day")) == expected


def test_two_sheets_of_other_columns_are_not_written_as_one(spark, tmp_path):
    book = openpyxl.Workbook()
    for header in ("uv", "vu"):
        sheet = book.create_sheet(header)
        sheet.append(list(header))
        sheet.append(["1", "2"])
    book.save(tmp_path / "b.xlsx")
    with pytest.raises(DataError, match=r"b\.xlsx\?sheet=vu"):
        uniques.run("dedup", f"{tmp_path}/b.xlsx?sheet=uv", f"{tmp_path}/b.xlsx?sheet=vu", key="u", spark=spark)


def test_compare_and_against_equal_pythons_sets(spark, tmp_path):
    draw = random.Random(3)
    a, b = ([(draw.choice([None, *"abcdefgh"]), draw.choice([None, *"wxyz"])) for _ in range(40)] for _ in "ab")
    paths = (
        saved(tmp_path / "a.csv", "pq", a),
        saved(tmp_path / "b.csv", "甲乙", b, "gb18030") + "?encoding=gbk&id=甲,乙",
    )
    in_a, in_b = set(a) - {(None, None)}, set(b) - {(None, None)}
    result = uniques.run("compare", *paths, id="p,q", spark=spark)
    counts = [("both", len(in_a & in_b)), ("only_a", len(in_a - in_b)), ("only_b", len(in_b - in_a))]
    assert rows(result) == counts
    assert (totals(result.ledger)["kept"], result.ledger.read) == (sum(map(any, a + b)), 82)
    listed = [("only_a", *each) for each in in_a - in_b] + [("only_b", *each) for each in in_b - in_a]
    listed.sort(key=lambda row: [part or "" for part in row])
    assert rows(uniques.run("compare", *paths, id="p,q", list=True, spark=spark)) == listed
    new = uniques.run("distinct", paths[0], id="p,q", against=paths[1], spark=spark)
    assert rows(new) == [row[1:] for row in listed if row[0] == "only_a"]
    frame = spark.createDataFrame(a, "p string, q string")
    assert uniques.compare(frame, frame, "p,q").collect() == [("both", len(in_a)), ("only_a", 0), ("only_b", 0)]


def test_both_inputs_of_compare_have_their_rejects_saved(spark, write, tmp_path):
    paths = write("z.csv", "u,n\na,1\nb,2\nc,3,3\n"), write("a.csv", "u,n\nd,4,4\na,1\ne,5\n")
    uniques.run("compare", *paths, id="u", rejects=tmp_path / "r", spark=spark)
    lines = "".join(part.read_text() for part in sorted((tmp_path / "r").glob("part-*"))).splitlines()
    assert [json.loads(line)["record"] for line in lines] == ["c,3,3", "d,4,4"]


@pytest.mark.parametrize(
    ("job", "paths", "options", "said"),
    [
        ("count", ["a.csv"], {"lookup": "a.csv ON k=id"}, "give NAME=INPUT ON"),
        ("count", ["a.csv"], {"lookup": "t=a.csv"}, "give NAME=INPUT ON"),
        ("count", ["a.csv"], {"lookup": ["t=a.csv ON k", "T=b.csv ON k"]}, "two lookups have that name"),
        ("count", ["a.csv?id=k"], {}, "only in --against and compare"),
        ("count", ["a.csv?sep=,&encodng=gbk"], {}, "Did you mean encoding"),
        ("count", ["a.csv?encoding=klingon"], {}, r"a\.csv\?encoding=klingon: --encoding"),
        ("count", ["a.csv?tz=UTC", "b.csv"], {}, "one --tz"),
        ("count", ["a.csv?sep=,", "a.csv?sep=;"], {}, "named twice"),
        ("count", ["a.csv?sheet=x", "a.csv"], {}, "also without"),
        ("compare", ["a.csv", "a.csv?id=u,k"], {}, "as many columns"),
        ("distinct", ["a.csv"], {"against": "a.csv?key=u,k"}, "as many columns"),
    ],
)
def test_wrong_usage_needs_no_engine(write, tmp_path, monkeypatch, job, paths, options, said):
    write("a.csv", "u,k\na,1\n")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match=said):
        uniques.run(job, *paths, id="u", explain=True, **options)


@pytest.mark.parametrize("path", ["a.csv?sep=;", "a.cs?", "a?csv", "sqlite:///a.db?table=t&format=x"])
def test_other_question_marks_are_left_alone(write, tmp_path, monkeypatch, path):
    write("a.csv?sep=;", "u\n")
    monkeypatch.chdir(tmp_path)
    assert without_options(path) == path
