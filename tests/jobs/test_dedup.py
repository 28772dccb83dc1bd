"""`dedup`: who survives, and in what form."""

import random
from datetime import datetime, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import uniques
from support import text_of, totals


@pytest.fixture
def dedup(spark, tmp_path):
    def dedup(*paths, **options):
        result = uniques.run("dedup", *paths, spark=spark, output=tmp_path / "out", overwrite=True, **options)
        assert totals(result.ledger)["kept"] == result.frame.count()
        return text_of(tmp_path / "out")

    return dedup


@pytest.mark.parametrize(("keep", "partitions"), [("first", 4), ("last", 3), ("latest:at", 1), ("latest:at", 4)])
def test_the_survivor_is_the_same_under_any_partitioning(dedup, write, tmp_path, keep, partitions):
    rng = random.Random(5)
    records = [(rng.choice(["", *"abcdef"]), rng.choice(["", "9", "10", "-1.5"]), str(n)) for n in range(60)]
    # Given out of name order: input order is the order given.
    files = [
        write(name, "id,at,n\n" + "".join(",".join(record) + "\n" for record in part))
        for name, part in (("z.csv", records[:25]), ("a.csv", records[25:]))
    ]

    def best(key):
        rivals = [record for record in records if record[0] == key]
        latest = max(rivals, key=lambda record: float(record[1] or "-inf"))
        return {"first": rivals[0], "last": rivals[-1]}.get(keep, latest)

    def as_text(chosen):
        return "id,at,n\n" + "".join(",".join(record) + "\n" for record in chosen)

    survivors = [record for record in records if not record[0] or record == best(record[0])]
    assert dedup(files, key="id", keep=keep, partitions=partitions, duplicates=tmp_path / "d") == as_text(survivors)
    assert text_of(tmp_path / "d") == as_text(record for record in records if record not in survivors)


def test_latest_compares_instants(dedup, write):
    path = write("a.csv", "id,at\na,2025-03-02T07:00:00+08:00\na,2025-03-01T23:30:00Z\nb,2014/10/3\nb,20140904\n")
    assert dedup(path, key="id", keep="latest:at") == "id,at\na,2025-03-01T23:30:00Z\nb,2014/10/3\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("2025-03-01 00:00:00.0000001", "2025-03-01 00:00:00.0000009"),
        ("2025-03-01 00:00:00", "2025-03-01T08:00:00.000000001+08:00"),
        ("2025-03-01 00:00:00.0000009", "2025-03-01 00:00:00.000001"),
        ("1740787200.0000001", "1740787200.0000002"),
        ("1740787200.0001", "1740787200000.2"),
        ("1740787200000000.1", "1740787200000000.2"),
    ],
)
def test_latest_sees_less_than_a_microsecond(dedup, write, old, new):
    path = write("a.csv", f"id,at\na,{old}\na,{new}\nb,{new}\nb,{old}\nb,\n")
    assert dedup(path, key="id", keep="latest:at") == f"id,at\na,{new}\nb,{new}\n"


def test_latest_sees_typed_nanoseconds(spark, tmp_path):
    times = pa.array([100, 900, None, -900, -100], pa.timestamp("ns"))
    pq.write_table(table := pa.table({"id": list("aaabb"), "at": times, "n": range(5)}), tmp_path / "a.parquet")
    for given in (table, tmp_path / "a.parquet"):
        assert [
            row.n for row in uniques.run("dedup", given, spark=spark, key="id", keep="latest:at").frame.collect()
        ] == [1, 4]


def test_records_of_types_that_spark_lacks(spark):
    table = pa.table({"id": [1], "took": pa.array([2000], pa.duration("ns")), "at": pa.array([61], pa.time32("s"))})
    assert uniques.run("dedup", table, spark=spark, key="id").frame.collect() == [
        (1, timedelta(microseconds=2), "00:01:01")
    ]
    with pytest.raises(uniques.DataError, match="'took' has durations with nanoseconds"):
        uniques.run("dedup", pa.table({"id": [1], "took": pa.array([1], pa.duration("ns"))}), spark=spark, key="id")


def test_latest_refuses_times_mixed_with_numbers(dedup, write):
    with pytest.raises(uniques.UniquesError, match="both times and numbers"):
        dedup(write("a.csv", "id,at\na,2025-03-02\na,7\n"), key="id", keep="latest:at")


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", 'Title\nid;note\n a ;" x\n""y"" "\na;z\n', 'id;note\n a ;" x\n""y"" "\n'),
        ("a.jsonl", '{"id": 7,  "n": 1.50}\n{"id": "7"}\n', '{"id": 7,  "n": 1.50}\n'),
        (
            "a.xml",
            '<posts>\n <row id="1" t="&lt;"/>\n <row id="1"/>\n</posts>',
            '<?xml version="1.0" encoding="utf-8"?>\n<posts>\n<row id="1" t="&lt;"/>\n</posts>\n',
        ),
        ("only-header.csv", "id,note\n", "id,note\n"),
    ],
)
def test_records_come_out_unchanged_in_the_inputs_format(dedup, write, name, content, expected):
    assert dedup(write(name, content), key="id") == expected


def test_parquet_records_keep_their_types(spark, tmp_path):
    times = [datetime(2025, 1, day) for day in (1, 3, 2)]
    table = pa.table({"id": [7, 7, 8], "at": times, "place": [["x"], [], None]})
    pq.write_table(table, tmp_path / "a.parquet")
    uniques.run("dedup", tmp_path / "a.parquet", spark=spark, key="id", keep="latest:at", output=tmp_path / "out")
    assert pq.read_table(tmp_path / "out").to_pylist() == table.to_pylist()[1:]


@pytest.mark.parametrize("other", ["note,id\nx,1\n", "id;note\n1;x\n"])
def test_files_that_differ_are_refused(dedup, write, other):
    with pytest.raises(uniques.DataError, match=r"b\.csv.*differ"):
        dedup(write("a.csv", "id,note\n1,x\n"), write("b.csv", other), key="id")


def test_whole_lines_keep_their_order_under_one_header(dedup, write):
    files = write("a", "name\nz\nb\nz\n"), write("b", "name\na\nb\n")
    assert dedup(*files, header=True, keep_order=True, partitions=2) == "name\nz\nb\na\n"
    assert dedup(*files, header=True, where="line <> 'b'") == "name\na\nz\n"


def test_a_very_wide_parquet_record_keeps_its_columns(spark, tmp_path):
    columns = {f"a.{n}": [n, None, n + 2] for n in range(310)}
    table = pa.table({"k": ["x", "y", "x"], "tags": [["p"], [], None], **columns})
    pq.write_table(table, tmp_path / "wide.parquet")
    uniques.run("dedup", tmp_path / "wide.parquet", key="k", output=tmp_path / "out", spark=spark)
    assert pq.read_table(tmp_path / "out").to_pylist() == table.to_pylist()[:2]
