"""`--measure`, `--having` and `--sort`. DuckDB gives the right answers."""

import csv
import json
import random
from decimal import ROUND_HALF_UP, Decimal

import duckdb
import pyarrow as pa
import pytest

import uniques
from support import rows, text_of, totals

pytestmark = pytest.mark.slow

MEASURES = {
    "gmv": "sum(amount)",
    "net": "sum(amount - fee) FILTER (WHERE kind = 'buy')",
    "mean": "avg(amount)",
    "least": "min(amount)",
    "priced": "count(amount)",
    "views": "count(*) FILTER (WHERE kind <> 'buy')",
    "last": "max(at)",
    "each": "gmv / uniques",
    "back": "each * uniques + buyers",
}
# Of the rows that have an id. Quotients are left to Python, since DuckDB's are doubles.
IN_DUCKDB = """
    count(DISTINCT u) AS uniques, count(u) AS records, count(DISTINCT card) FILTER (WHERE kind = 'buy') AS buyers,
    sum(x) AS gmv, sum(x - fee) FILTER (WHERE kind = 'buy'), count(x), min(x), count(amount) FILTER (WHERE u NOTNULL),
    count(u) FILTER (WHERE kind <> 'buy'), max("at") FILTER (WHERE u NOTNULL)
"""
ORDERS = "u,g,n\na,10,1.50\nb,10,-1.5\na,9,0.0000001\nb,9,\nc,9,2\nd,,\n"


def orders(path, seed):
    """Many are repeated, so that rows stand for several records. A few have no id, or an amount that is no number."""
    chance, lines = random.Random(seed), []
    for _ in range(300):
        amount = chance.choice(["", "0", "0.1", *(f"{chance.uniform(-50, 900):.2f}" for _ in range(4))])
        line = [
            chance.choice(["", *"abcdefghijklmnopqrstuvw"]),
            chance.choice(["", "1", "2", "9", "10", "11", "100"]),
            chance.choice(["buy", "view"]),
            f"k{chance.randrange(9)}",
            "ask" if chance.random() < 0.03 else amount,
            chance.choice(["0", "0.25"]),
            f"2025-03-0{chance.randint(1, 3)} {chance.randint(10, 23)}:00:00",
        ]
        lines += [line] * chance.choice([1, 1, 3])
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([["u", "g", "kind", "card", "amount", "fee", "at"], *lines])
    return path


def quotient(dividend, divisor):
    return None if dividend is None or not divisor else (dividend / divisor).quantize(Decimal("1e-6"), ROUND_HALF_UP)


@pytest.mark.parametrize(
    ("seed", "options", "having", "order"),
    [
        (1, {}, "true", "g NULLS FIRST"),
        (2, {"having": "gmv > 6000 AND mean > 0", "sort": "g:desc"}, "gmv > 6000", "g::INT DESC"),
        (3, {"having": "g <> '9'", "sort": "buyers,GMV:desc", "top": 3}, "g <> '9'", "buyers, gmv DESC"),
    ],
)
def test_against_duckdb(spark, tmp_path, seed, options, having, order):
    path = orders(tmp_path / "a.csv", seed)
    how = {"id": "u", "by": "g", "time": "at", "every": "day", "totals": True, "max_rejects": "20%"}
    metric = "buyers=card WHERE kind = 'buy'"
    result = uniques.run("count", path, measure=MEASURES, metric=metric, spark=spark, **how, **options)

    db = duckdb.connect()
    db.execute(
        """CREATE TABLE t AS SELECT *, strftime("at", '%Y-%m-%d') AS day,
        CASE WHEN u NOTNULL THEN TRY_CAST(amount AS DECIMAL(18,2)) END AS x
        FROM read_csv(?, types = {'g': 'TEXT', 'amount': 'TEXT', 'fee': 'DECIMAL(18,2)'})
        WHERE u NOTNULL OR kind = 'buy'""",
        [str(path)],
    )
    every = db.sql(f"SELECT day, '(all)', {IN_DUCKDB} FROM t GROUP BY day").fetchall()
    groups = db.sql(f"SELECT day, g, {IN_DUCKDB} FROM t GROUP BY day, g HAVING {having} ORDER BY {order}, g").fetchall()
    expected = []
    for total in sorted(every):
        for row in [total, *[row for row in groups if row[0] == total[0]][: options.get("top")]]:
            *counts, gmv, net, numbers, least, priced, views, last = row
            each, back = quotient(gmv, counts[2]), gmv + counts[4]
            expected.append((*counts, gmv, net, quotient(gmv, numbers), least, priced, views, last, each, back))
    assert len(every) < len(expected) <= len(every) * 8
    assert result.frame.columns == ["period", "g", "uniques", "records", "buyers", *MEASURES]
    assert rows(result) == expected
    [bad] = db.sql("SELECT [count(*), count(*) FILTER (WHERE kind = 'buy')] FROM t WHERE amount = 'ask'").fetchall()[0]
    assert [result.ledger.unreadable[f"--measure {name}"] for name in ("gmv", "net")] == bad
    assert totals(result.ledger)["kept"] == db.sql("SELECT count(*) FROM t").fetchall()[0][0]


def test_text_has_no_trailing_zeros_and_json_has_numbers(spark, write, tmp_path):
    how = {"id": "u", "by": "g", "measure": ["s=sum(n)", "m=min(n) * 100"], "sort": "s", "spark": spark}
    for name in ("csv", "jsonl"):
        uniques.run("count", write("a.csv", ORDERS), output=tmp_path / name, output_format=name, **how)
    assert text_of(tmp_path / "csv") == "g,uniques,records,s,m\n10,2,2,0,-150\n9,3,3,2.0000001,0.00001\n,1,1,,\n"
    lines = text_of(tmp_path / "jsonl").splitlines()
    assert lines[0] == '{"g":"10","uniques":2,"records":2,"s":0,"m":-150}'
    assert json.loads(lines[2]) == {"g": None, "uniques": 1, "records": 1, "s": None, "m": None}


def test_with_a_segment_an_estimate_a_derived_column_and_a_group_that_is_not_all_numbers(spark, write):
    path = write("a.csv", "u,g.`x,n\na,10,1\na,9,2\na,z,3\nb,9,100\n")
    how = {"did": "n = 1", "approx": True, "column": "twice=n * 2", "measure": "s=sum(twice)", "sort": "g.`x"}
    result = uniques.run("count", path, id="u", by="g.`x", spark=spark, **how)
    assert rows(result) == [("10", 1, 1, 2), ("9", 1, 1, 4), ("z", 1, 1, 6)]


def test_no_records_and_too_many_that_cannot_be_read(spark, write):
    how = {"id": "u", "measure": ["s=sum(n)", "c=count(*)"], "spark": spark}
    assert rows(uniques.run("count", write("a.csv", "u,n\n"), **how)) == [(0, 0, None, 0)]
    with pytest.raises(uniques.DataError, match="--measure s: 2 of 2 records"):
        uniques.run("count", write("b.csv", "u,n\na,x\nb,y\n"), **how)


def test_no_sum_hides_a_number_that_is_too_large(spark):
    table = pa.table({"u": [*"abcd"], "x": [1.5, 1e30, 2.0, float("inf")]})
    result = uniques.run("count", table, id="u", measure="x=sum(x)", max_rejects=2, spark=spark)
    assert rows(result) == [(4, 4, Decimal("3.5"))]
    assert result.ledger["unreadable"] == {"--measure x": 2}


def test_a_large_amount_that_repeats_is_exact(spark, write):
    path = write("a.csv", "u,x\n" + "a,12345678901234567890.000000000007\n" * 300)
    result = uniques.run("count", path, id="u", measure="s=sum(x)", spark=spark)
    assert rows(result) == [(1, 300, Decimal("3703703670370370367000.000000002100"))]


def test_on_a_frame(spark):
    frame = spark.createDataFrame([("a", "x", 0.1), ("b", "x", 0.2), ("a", "y", 5.0), ("c", "z", 0.0)], "u g n".split())
    counts = uniques.count_uniques(frame, "u", "g", measures={"s": "sum(n)"}, having="s > 0", sort="s:desc")
    assert counts.collect() == [("y", 1, 1, 5), ("x", 2, 2, Decimal("0.3"))]


def test_a_store_has_measures_on_the_rows_own_columns(spark, write, tmp_path):
    store = uniques.Store(tmp_path / "store", spark)
    visits = "u,g,t\na,10,2025-03-01\nb,10,2025-03-01\nc,10,2025-03-02\na,9,2025-03-02\nd,8,2025-03-01\n"
    store.load(write("a.csv", visits), id="u", by="g", time="t")
    how = {"measure": "share=uniques_1 / uniques_2", "having": "share > 0", "sort": "g", "from_": "2025-03-02"}
    result = store.query(by="g", rolling="1,2", **how)
    assert rows(result) == [("2025-03-02", "9", 1, 1, 1), ("2025-03-02", "10", 1, 3, Decimal("0.333333"))]
    assert result.answer.chart.lacks_rows
    with pytest.raises(uniques.UsageError, match="needs records"):
        store.query(measure="s=sum(records)")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "gmv=sum(n)"}, "use --measure"),
        ({"measure": "s=n"}, r"as in sum\(n\)"),
        ({"measure": "records=sum(n)"}, "another name"),
        ({"having": "n > 1"}, "--having: no column 'n'"),
        ({"sort": "uniques"}, "needs --by"),
        ({"by": "g", "sort": "uniqes:desc"}, "Did you mean uniques"),
        ({"by": "g", "time": "n", "every": "day", "sort": "period"}, "within each period"),
    ],
)
def test_usage_errors(spark, write, options, message):
    with pytest.raises(uniques.UsageError, match=message):
        uniques.run("count", write("a.csv", ORDERS), id="u", spark=spark, **options)
