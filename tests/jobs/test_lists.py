"""`--each`, against DuckDB's unnest."""

import json
import random

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import uniques
from support import rows, totals
from uniques.errors import DataError, UsageError
from uniques.formats.lists import different_elements, field_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def orders(tmp_path_factory):
    """Whole records repeat, and so do elements, and skus in different elements."""
    folder, draw, database = tmp_path_factory.mktemp("lists"), random.Random(5), duckdb.connect()

    def order():
        items = [{"sku": draw.choice([*"ABCD", None]), "qty": draw.randint(1, 3)} for _ in range(draw.randrange(5))]
        user, tags = draw.choice([None, *"uvwxyz"]), ";".join(draw.choices(["p", "q", " q", ""], k=draw.randrange(4)))
        return {"u": user, "paid": draw.randint(1, 9), "items": items or draw.choice([[], None]), "tags": tags}

    records = draw.choices([order() for _ in range(120)], k=300)
    (folder / "o.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    pq.write_table(pa.Table.from_pylist(records), folder / "o.parquet")
    database.from_arrow(pa.Table.from_pylist([{**each, "n": n} for n, each in enumerate(records)])).create("orders")
    database.sql(
        """CREATE VIEW items AS SELECT DISTINCT n, u, paid, item.sku, item.qty FROM
        (SELECT *, unnest(CASE WHEN len(items) > 0 THEN items ELSE [NULL] END) AS item FROM orders)"""
    )
    return folder, lambda sql: database.sql(sql).fetchall()


@pytest.mark.parametrize("name", ["o.jsonl", "o.parquet"])
def test_each_row_counts_a_record_once_and_sums_its_elements(spark, orders, name):
    folder, ask = orders
    options = {"by": "item.sku", "where": "item.qty > 1 OR paid > 6", "totals": True, "metric": "kinds=item.qty"}
    measures = ["pieces=sum(item.qty)", "money=sum(paid)", "large=count(*) FILTER (WHERE item.qty = 3)"]
    result = uniques.run("count", folder / name, id="u", each="item=items", measure=measures, spark=spark, **options)

    # A record with no user is kept for the metric, and has a say in that alone.
    is_served, meets = "(u IS NOT NULL OR qty IS NOT NULL)", "(qty > 1 OR paid > 6)"
    is_kept, has_user = f"{is_served} AND {meets}", "FILTER (u IS NOT NULL)"

    def table(group):
        kept = f"(SELECT *, {group} AS g FROM items WHERE {is_kept})"
        same = "o.g IS NOT DISTINCT FROM k.g"
        money = f"(SELECT sum(paid) {has_user} FROM (SELECT DISTINCT n, u, paid, g FROM {kept}) o WHERE {same})"
        counts = f"count(DISTINCT u), count(DISTINCT n) {has_user}, count(DISTINCT qty), sum(qty) {has_user}"
        large = "count(DISTINCT n) FILTER (qty = 3 AND u IS NOT NULL)"
        return ask(f"SELECT g, {counts}, {money}, {large} FROM {kept} k GROUP BY g ORDER BY g NULLS FIRST")

    assert rows(result) == [*table("'(all)'"), *table("sku")]
    ((kept, known),) = ask(f"SELECT count(DISTINCT n) FILTER {meets}, count(DISTINCT n) FROM items WHERE {is_served}")
    assert totals(result.ledger) == {"kept": kept, "filtered": known - kept, "missing_id": 300 - known}


def test_split_elements_as_ids_in_a_segment(spark, orders):
    folder, ask = orders
    options = {"id": "tag", "each": "tag=split(tags, ';')", "by": "u", "never": "tag = 'p'", "partitions": 2}
    result = uniques.run("count", folder / "o.parquet", spark=spark, **options)
    tags = "(SELECT n, u, trim(unnest(string_split(tags, ';'))) AS tag FROM orders) WHERE tag NOT IN ('', 'p')"
    assert rows(result) == ask(
        f"SELECT u, count(DISTINCT tag), count(DISTINCT n) FROM {tags} GROUP BY u ORDER BY u NULLS FIRST"
    )
    assert [(totals(result.ledger)["kept"],)] == ask(f"SELECT count(DISTINCT n) FROM {tags}")


def test_an_element_is_looked_up(spark, orders, write):
    folder, ask = orders
    table = write("kinds.csv", "sku,kind\nA,tea\nB,tea\nC,rice\n")
    options = {"id": "u", "each": "item=items", "lookup": f"k={table} ON item.sku=sku", "by": "k.kind"}
    result = uniques.run("count", folder / "o.jsonl", spark=spark, **options)
    kind = "CASE WHEN sku IN ('A', 'B') THEN 'tea' WHEN sku = 'C' THEN 'rice' END"
    counts = "count(DISTINCT u), count(DISTINCT n) FROM items WHERE u IS NOT NULL"
    expected = ask(f"SELECT {kind}, {counts} GROUP BY 1 ORDER BY 1 NULLS FIRST")
    assert rows(result) == expected
    assert result.ledger.lookups["k"].unmatched == expected[0][2]


def test_a_bad_element_or_list_rejects_its_record_once(spark, write):
    path = write("a.tsv", 'u\tn\na\t[1,2]\nb\t[3,"x","y"]\nc\t[\'4\']\nd\t5\ne\t[1]\nf\t[0]\n')
    result = uniques.run("distinct", path, id="n", each="n=n", where="n > 0", spark=spark)
    assert rows(result) == [("1",), ("2",), ("5",)]
    assert totals(result.ledger) == {"kept": 3, "header": 1, "filtered": 1, "bad_value": 2}
    assert [sample["line"] for sample in result.ledger.reject_samples] == [3, 4]


def test_a_mistyped_field_is_named(spark, orders):
    with pytest.raises(UsageError, match="no element has a field 'skew'"):
        uniques.run("distinct", orders[0] / "o.jsonl", id="item.skew", each="item=items", spark=spark)


@pytest.mark.parametrize("name", ["o.jsonl", "o.parquet"])
def test_a_list_without_each_is_told_of_it(spark, orders, name):
    with pytest.raises(DataError, match="--each NAME=COLUMN"):
        uniques.run("count", orders[0] / name, id="u", by="items", spark=spark)


@pytest.mark.parametrize(
    ("lists", "expected"),
    [
        (pa.array([[1.0, 1.5, 1.0], None]), [(0, "1"), (0, "1.5"), (1, None)]),
        (pa.array(['[1.50, " a", "a", true]', "b", "[]"]), [(0, "1.50"), (0, "a"), (0, "true"), (1, "b"), (2, None)]),
        (pa.array(['[{"a": 1, "b": 2}, {"b": 2, "a": 1}]', None]), [(0, '{"a":"1","b":"2"}'), (1, None)]),
        (pa.array([[{"a": 7.0}]]), [(0, '{"a":"7"}')]),
    ],
)
def test_elements_are_spelt_as_columns_are(lists, expected):
    owners, elements, unreadable = different_elements(lists)
    assert set(zip(owners.to_pylist(), elements.to_pylist(), strict=True)) == set(expected)
    assert (len(owners), unreadable.null_count) == (len(expected), len(lists))


def test_a_field_is_found_at_any_depth_and_in_any_case():
    elements = pa.array(['{"Brand":{"name":"x"}}', '{"brand":{"name":null}}', "{}", "text", None])
    assert field_of(elements, "brand.name").to_pylist() == ["x", "", None, None, None]
