"""`dedup` by any of several keys, within a time and on change feeds, against union-find and plain Python."""

import csv
import io
import json
import random
from collections import Counter, defaultdict
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

import uniques
from support import rows, text_of, totals
from uniques.jobs import rewriting

pytestmark = pytest.mark.slow


def as_csv(header, records):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header.split(","), *records])
    return text.getvalue()


def groups_of(keys):
    """For each record, given as its keys, the number of one record of its group."""
    parents, firsts = list(range(len(keys))), {}

    def root(record):
        while parents[record] != record:
            record = parents[record]
        return record

    for record, own in enumerate(keys):
        for which, value in enumerate(own):
            if any(value):
                parents[root(record)] = root(firsts.setdefault((which, value), record))
    return [root(record) for record in range(len(keys))]


def test_records_that_share_any_key_are_one(spark, write, tmp_path):
    chance = random.Random(3)
    chain = [(f"c{number // 2}", f"c{(number + 1) // 2}", "", "") for number in range(24)]
    crowd = [(f"w{number // 2}", "0000" * (number % 2), "", "") for number in range(3000)]
    # The columns draw on the same values, which must not link across them.
    mixed = [
        (*(chance.choice(["", f"v{chance.randrange(400)}"]) for _ in range(3)), chance.choice(["", "", "x"]))
        for _ in range(500)
    ]
    customers = chain + crowd + mixed
    chance.shuffle(customers)
    records = [(number, *customer, chance.randrange(3)) for number, customer in enumerate(customers)]
    groups, best = groups_of([(each[:1], each[1:2], each[2:]) for each in customers]), {}
    for record, group in zip(records, groups, strict=True):
        best[group] = max(best.get(group, record), record, key=lambda each: (each[-1], -each[0]))
    assert {24, 3000} < set(Counter(groups).values())

    header = "n,mail,phone,name,city,version"
    options = {"key": "mail", "or_key": ["phone", "name,city"], "keep": "latest:version", "max_group": 3000}
    path, out = write("a.csv", as_csv(header, records)), tmp_path / "out"
    result = uniques.run("dedup", path, spark=spark, output=out, partitions=2, **options)
    assert text_of(out) == as_csv(header, sorted(best.values()))
    assert result.ledger.largest_group == 3000
    assert totals(result.ledger) == {"kept": len(best), "header": 1, "duplicate": len(records) - len(best)}


def test_a_placeholder_is_named_and_null_cures_it(spark, write):
    path = write("a.csv", "mail,phone\na,n/a\nb,n/a\nc,n/a\nd,1\n")
    with pytest.raises(uniques.DataError, match=r"3 records into one group.* phone 'n/a', in 3 records.*--null"):
        uniques.run("dedup", path, spark=spark, key="mail", or_key="phone", max_group=2)
    ledger = uniques.run("dedup", path, spark=spark, key="mail", or_key="phone", null="n/a").ledger
    assert (ledger.kept, ledger.largest_group) == (4, 1)


def test_one_record_of_each_run_survives(spark, write, tmp_path):
    """Across the start of summer time, with equal times, exact edges, missing keys and keys that are known."""
    chance, records, runs, gap = random.Random(4), [], [], timedelta(seconds=5)
    for key in [*(f"k{number}" for number in range(80)), ""]:
        at = datetime(2025, 3, 30, 0, 59, 40, tzinfo=timezone.utc)
        for number in range(chance.randint(1, 12) if key else 12):
            at += (pause := timedelta(seconds=chance.choice([0, 1, 5, 5, 5.000001, 9])))
            runs += [[]] * (not number or not key or pause > gap)
            runs[-1].append((key, f"{at.astimezone(ZoneInfo('Europe/Berlin')):%F %T.%f}", len(records)))
            records.append(runs[-1][-1])
    chance.shuffle(records)
    survivors = {max(run, key=records.index) for run in runs if run[0][0] != "k7"}
    path, out = write("a.csv", as_csv("k,t,n", records)), tmp_path / "out"
    options = {"key": "k", "time": "t", "within": "5s", "tz": "Europe/Berlin", "keep": "last", "partitions": 2}
    uniques.run("dedup", path, spark=spark, against=write("b.csv", "k\nk7\n"), output=out, **options)
    assert text_of(out) == as_csv("k,t,n", [record for record in records if record in survivors])


def test_linked_records_are_cut_at_gaps(spark, write):
    records = [("a", "", 0), ("a", "1", 4), ("b", "1", 8), ("b", "", 20), ("", "", 20), ("", "", 20)]
    path = write("a.csv", as_csv("m,p,t", [(m, p, f"2025-03-01 10:00:{t:02}") for m, p, t in records]))
    result = uniques.run("dedup", path, spark=spark, key="m", or_key="p", time="t", within="5s")
    assert [line[:2] + line[-2:] for (line,) in rows(result)] == ["a,00", "b,20", ",,20", ",,20"]


REGIONS = ["north", "a/b=c", "100%", "华东", " x ", "..", None, "__HIVE_DEFAULT_PARTITION__"]


def test_a_change_feed_becomes_a_partitioned_table(spark, write, tmp_path):
    chance, versions = random.Random(6), defaultdict(list)
    feed = [
        (f"{chance.randrange(60):03}", str(chance.randrange(8, 11)), str(lsn), chance.choice("uud"), region, " a, b")
        for lsn, region in enumerate(chance.choices(REGIONS, k=300))
    ]
    chance.shuffle(feed)
    for record in feed:
        versions[record[0]].append(record)
    latest = [max(some, key=lambda record: (int(record[1]), int(record[2]))) for some in versions.values()]
    alive = sorted(record for record in latest if record[3] != "d")
    assert {record[4] for record in alive} == set(REGIONS)

    header, out, lost = "id,ms,lsn,op,Region,a.note", tmp_path / "out", tmp_path / "lost"
    options = {"key": "id", "keep": "latest:ms,lsn", "drop": "op = 'd'", "partition_by": "region", "overwrite": True}
    path = write("a.csv", as_csv(header, feed))
    result = uniques.run("dedup", path, spark=spark, output=out, output_format="parquet", duplicates=lost, **options)
    dropped = {"filtered": len(latest) - len(alive), "duplicate": len(feed) - len(latest)}
    assert totals(result.ledger) == {"kept": len(alive), "header": 1, **dropped}
    assert {"Region=a%2Fb%3Dc", "Region=100%25", "Region=华东"} < {folder.name for folder in out.iterdir()}
    assert pq.read_schema(out / "Region=north" / "part-00000.parquet").names == ["id", "ms", "lsn", "op", "a.note"]
    assert ds.dataset(lost).count_rows() == dropped["duplicate"]

    # Parquet in folders is read back whole, and may take the place of an earlier result with other folders.
    uniques.run("dedup", out, spark=spark, key="id", partition_by="op", output=lost, overwrite=True)
    table = ds.dataset(lost, partitioning="hive").to_table().to_pylist()
    assert sorted(tuple(row[name] for name in header.split(",")) for row in table) == alive


def test_text_in_folders_stays_as_it_is(spark, write, tmp_path):
    path, out = write("a.csv", 'k,t\n1,2025-03-01 10:00\n"2",2025-03-02 10:00\n1,2025-03-03 10:00\n'), tmp_path / "out"
    uniques.run("dedup", path, spark=spark, key="k", column="day=left(t, 10)", partition_by="day", output=out)
    assert {folder.name: text_of(folder) for folder in out.glob("day=*")} == {
        "day=2025-03-01": "k,t\n1,2025-03-01 10:00\n",
        "day=2025-03-02": 'k,t\n"2",2025-03-02 10:00\n',
    }
    with pytest.raises(uniques.UsageError, match="has day only in the names of its folders"):
        uniques.run("dedup", out, spark=spark, key="k", partition_by="k", output=tmp_path / "other")


def test_json_becomes_parquet_with_every_column_unchanged(spark, write, tmp_path):
    records = [{"k": "A", "u": {"name": " Li"}}, {"k": "a"}, {"k": "B", "tags": ["x", "y"], "n": 1.5}]
    path, out = write("a.jsonl", "".join(json.dumps(record) + "\n" for record in records)), tmp_path / "out"
    uniques.run("dedup", path, spark=spark, key="k", column="k=lower(k)", output=out, output_format="parquet")
    assert ds.dataset(out).to_table().to_pydict() == {
        "k": ["A", "B"],
        "u.name": [" Li", None],
        "tags": [None, '["x","y"]'],
        "n": [None, "1.5"],
    }


def test_a_derived_folder_never_takes_the_place_of_an_inputs_column(spark, write, tmp_path):
    path, out = write("a.csv", "k,t\n1,2025-03-01 10:00\n"), tmp_path / "out"
    options = {"spark": spark, "key": "k", "output": out, "output_format": "parquet"}
    with pytest.raises(uniques.UsageError, match="own t would be in no file"):
        uniques.run("dedup", path, column="t=left(t, 10)", partition_by="t", **options)
    uniques.run("dedup", path, column="day=left(t, 10)", partition_by="day", **options)
    assert pq.read_table(out).to_pydict() == {"k": ["1"], "t": ["2025-03-01 10:00"], "day": ["2025-03-01"]}


def test_an_empty_file_becomes_parquet_with_no_rows(spark, write, tmp_path):
    uniques.run("dedup", write("a.jsonl", ""), spark=spark, key="k", output=tmp_path / "out", output_format="parquet")
    assert pq.read_table(tmp_path / "out").num_rows == 0


def test_the_number_of_folders_is_limited(spark, tmp_path, monkeypatch):
    pq.write_table(pa.table({"k": [1, 2, 3], "v": [0.5, 1.5, 2.5]}), path := tmp_path / "a.parquet")
    monkeypatch.setattr(rewriting, "MAX_FOLDERS", 2)
    with pytest.raises(uniques.DataError, match="over 2 folders"):
        uniques.run("dedup", path, spark=spark, key="k", partition_by="k", output=tmp_path / "out")
    uniques.run("dedup", path, spark=spark, key="k", partition_by="k", where="k > 1", output=tmp_path / "out")
    assert pq.read_table(tmp_path / "out").to_pydict() == {"v": [1.5, 2.5], "k": [2, 3]}


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"or_key": "b"}, "--or-key needs --key"),
        ({"within": "0s"}, "--within needs --key"),
        ({"drop": "a = 1"}, "--drop needs --key"),
        ({"key": "a", "within": "soon"}, "such as 30m"),
        ({"key": "a", "within": "5s"}, "--within needs --time"),
        ({"key": "a", "time": "b"}, "--time needs --within"),
        ({"key": "a", "max_group": 5}, "needs --or-key"),
        ({"key": "a", "or_key": "c"}, "no column 'c'"),
        ({"key": "a", "or_key": "b", "against": "b.csv"}, "--against compares one key"),
        ({"key": "a", "keep": "latest:a,"}, "name is empty"),
        ({"key": "a", "partition_by": "b"}, "needs -o DIR"),
    ],
)
def test_mistakes(spark, write, options, said):
    with pytest.raises(uniques.UsageError, match=said):
        uniques.run("dedup", write("a.csv", "a,b\n1,2\n"), spark=spark, **options)


def test_a_frame_is_deduplicated_by_the_same_rules(spark):
    given = [(1, "a", "x", 0, "u"), (2, "a", "y", 3, "d"), (3, "a", "z", 9, "u"), (4, "b", "z", 9, "u")]
    rows = [(*row[:3], f"2025-03-01 10:00:0{row[3]}", row[4]) for row in given]
    frame = spark.createDataFrame(rows, "n int, k string, p string, t string, op string")
    once = uniques.dedup_records(frame, "k", "latest:t,n", within="5s", time="t", drop="op = 'd'")
    assert [row.n for row in once.collect()] == [3, 4]
    assert [row.n for row in uniques.dedup_records(frame, "k", or_key="p", where=frame["n"] > 1).collect()] == [2]


def test_a_typed_destination_takes_text_as_columns(spark, write, tmp_path):
    path = write("day=1/a.csv", "k,v\n007,\n007,x\n").parent
    write("day=1/b.csv", "k,v\n8,y\n")
    uniques.run("dedup", path, spark=spark, key="k", output=(out := tmp_path / "a.parquet"))
    assert pq.read_table(out).to_pydict() == {"k": ["007", "8"], "v": [None, "y"], "day": ["1", "1"]}
