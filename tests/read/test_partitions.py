"""`key=value` folders as columns."""

import io
from datetime import datetime, timezone

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import uniques
from support import rows, text_of, totals


def parquet(columns, **options):
    sink = io.BytesIO()
    pq.write_table(pa.table(columns), sink, **options)
    return sink.getvalue()


@pytest.mark.parametrize("partitions", [1, 7])
def test_every_format_gets_its_folders_and_a_files_own_column_wins(spark, write, tmp_path, partitions):
    write("in/city=A%2FB/a.csv", "u\n" + "a\n" * 99)
    write("in/city=A%2FB/b.parquet", parquet({"u": ["b"] * 100}, row_group_size=10))
    write("in/city=__HIVE_DEFAULT_PARTITION__/a.xml", '<r><row u="c"/></r>')
    write("in/city=no/own.csv", "u,City\nd,own\n")
    write("in/city=no/own.parquet", parquet({"u": ["e"], "city": ["own"]}))
    write("in/city=上海/a.jsonl", '{"u": "f"}\n{"u": "g", "city": "own"}\n')
    write("in/outside.csv", "u\nh\n")
    result = uniques.run("count", tmp_path / "in", spark=spark, id="u", by="city", partitions=partitions)
    assert rows(result) == [(None, 2, 2), ("A/B", 2, 199), ("own", 3, 3), ("上海", 1, 1)]


def test_folders_that_where_rules_out_are_not_opened(spark, write, tmp_path):
    for folder in (
        "dt=2025-03-02/h=1",
        "dt=2025-03-02/h=2",
        "dt=2025-3-1/h=10",
        "dt=2025-3-1/h=__HIVE_DEFAULT_PARTITION__",
    ):
        write(f"in/{folder}/a.parquet", "damaged")
    write("in/dt=2025-3-1/h=9/a.parquet", parquet({"u": ["a", "b"]}))
    result = uniques.run(
        "distinct", tmp_path / "in", spark=spark, id="u", where="dt < '2025-03-02' AND h < 10 AND u <> 'b'"
    )
    assert (rows(result), totals(result.ledger), result.ledger.pruned) == ([("a",)], {"kept": 1, "filtered": 1}, 3)
    nothing = uniques.run("count", tmp_path / "in", spark=spark, id="u", where="h > 99")
    assert (rows(nothing), nothing.ledger.pruned) == ([(0, 0)], 5)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("u,n\na,2\n", {"where": "n = 2"}),
        ("u\na\n", {"where": "n = 2", "column": "n=n + 1"}),
        ("u\na\n", {"where": "n = 2 OR u = 'a'"}),
    ],
)
def test_a_folder_is_opened_if_it_does_not_decide_alone(spark, write, tmp_path, content, options):
    write("in/n=1/a.csv", content)
    assert rows(uniques.run("distinct", tmp_path / "in", spark=spark, id="u", **options)) == [("a",)]


def test_dedup_keeps_the_columns_and_instants_of_parquet(spark, write, tmp_path):
    moment = datetime(2025, 3, 1, 17, tzinfo=timezone.utc)
    for day, keys in (("01", ["a", "a"]), ("02", ["a", "b"])):
        columns = {"k": pa.array(keys, pa.string_view()), "t": [moment] * 2}
        write(f"above=x/in/dt={day}/a.parquet", parquet(columns, use_deprecated_int96_timestamps=True))
    uniques.run("dedup", tmp_path / "above=x/in", spark=spark, key="k", output=tmp_path / "out")
    assert pq.read_table(tmp_path / "out").to_pylist() == [
        {"k": "a", "t": moment, "dt": "01"},
        {"k": "b", "t": moment, "dt": "02"},
    ]


def test_dedup_keeps_text_unchanged_in_its_folders(spark, write, tmp_path):
    write("in/dt=1/city=A%2FB/a.csv", "k,n\na,1\nb,2\na,3\n")
    write("in/dt=2/city=x/a.csv", "k,n\nb,4\nc,5\n")
    write("in/dt=3/city=x/a.csv", "k,n\nc,6\n")
    out = tmp_path / "out"
    for _ in range(2):
        result = uniques.run("dedup", tmp_path / "in", spark=spark, key="k", output=out, overwrite=True)
    assert totals(result.ledger) == {"kept": 3, "duplicate": 3, "header": 3}
    assert text_of(out / "dt=1/city=A%2FB") == "k,n\na,1\nb,2\n"
    back = spark.read.csv(str(out), header=True)
    assert sorted(map(tuple, back.collect())) == [("a", "1", 1, "A/B"), ("b", "2", 1, "A/B"), ("c", "5", 2, "x")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("b.csv", "u,day\nb,1\n"),
        ("b.jsonl", '{"u": "b", "day": 1}\n'),
        ("b.parquet", parquet({"u": ["b"], "day": ["1"]})),
    ],
)
def test_one_file_with_a_column_of_its_own_is_not_pruned(spark, write, tmp_path, name, content):
    write("in/day=1/a.csv", "u\na\n")
    write("in/day=2/a.csv", "u\nc\n")
    write(f"in/day=2/{name}", content)
    assert rows(uniques.run("distinct", tmp_path / "in", spark=spark, id="u", where="day = 1")) == [("a",), ("b",)]


def test_an_own_key_that_pruning_would_miss_fails_a_full_read(spark, write, tmp_path):
    write("in/day=2/a.jsonl", f'{{"u": "{"a" * 999}"}}\n' * 9000 + '{"u": "b", "day": 1}\n')
    with pytest.raises(uniques.DataError, match="has its own 'day'"):
        uniques.run("count", tmp_path / "in", spark=spark, id="u", by="day")
