"""The transforms on a caller's DataFrame, and the RDD forms."""

import subprocess
import sys
from datetime import datetime, timedelta, timezone

import pyarrow as pa
import pytest
from chispa import assert_df_equality
from pyspark.ml.linalg import Vectors
from pyspark.sql import functions as F

import uniques


def assert_rows(frame, expected, schema):
    assert_df_equality(frame, frame.sparkSession.createDataFrame(expected, schema), ignore_nullable=True)


def test_count_uniques_follows_the_rules_for_files(spark):
    visits = [
        ("a", None, "East"),
        ("\u3000a\t", "", " East"),
        ("b", "x", "\\N"),
        (None, " ", "East"),
        ("a", None, "West"),
    ]
    frame = spark.createDataFrame(visits, "guid string, `the.agent` string, city string")
    counts = frame.transform(uniques.count_uniques, ids=["GUID", "the.agent"], by=["city"], totals=True)
    expected = [("(all)", 2, 4), (None, 1, 1), ("East", 1, 2), ("West", 1, 1)]
    assert_rows(counts, expected, "city string, uniques long, records long")


def test_periods_come_from_text_and_timestamps_whatever_the_sessions_zone(spark):
    instant = datetime(2025, 3, 1, 17, 0, 0, 1, tzinfo=timezone.utc)
    frame = spark.createDataFrame([((7,), instant, "2014年10月3日")], "user struct<id: long>, at timestamp, day string")
    spark.conf.set("spark.sql.session.timeZone", "America/Denver")
    try:
        for options, period in [
            ({"time": "at", "tz": "UTC"}, "2025-03-01T17"),
            ({"time": "at", "tz": "Asia/Shanghai"}, "2025-03-02T01"),
            ({"time": "day"}, "2014-10-03T00"),
        ]:
            counts = uniques.count_uniques(frame, "user.id", every="hour", **options)
            assert_rows(counts, [(period, 1, 1)], "period string, uniques long, records long")
    finally:
        spark.conf.unset("spark.sql.session.timeZone")


def test_metrics_and_the_largest_groups(spark):
    visits = [("a", "1", "East", 5), ("b", "1", "East", None), (None, "2", "West", 9), (None, "3", "Void", 1)]
    frame = spark.createDataFrame([*visits, ("c", None, "North", 9)], "u string, ip string, city string, serves0 long")
    metrics = {"ips": "ip WHERE serves0 > 2", "u": "u, ip where serves0 = 9"}
    schema = "city string, uniques long, records long, ips long, u long"
    expected = [("East", 2, 2, 1, 0), ("North", 1, 1, 0, 1), ("West", 0, 0, 1, 1)]
    assert_rows(uniques.count_uniques(frame, "u", "city", metrics=metrics, top=5), expected, schema)
    assert_rows(uniques.count_uniques(frame, "u", "city", metrics=metrics, top=1, approx=True), expected[:1], schema)


def test_a_funnel_takes_sql_and_columns_as_steps(spark):
    def at(minute):
        return datetime(2025, 3, 1, 9, minute, tzinfo=timezone.utc)

    events = [(1, at(0), "view"), (1, at(30), "buy"), (2, at(0), "view"), (2, at(31), "buy"), (2, at(1), None)]
    frame = spark.createDataFrame(events, "user long, at timestamp, step0 string")
    steps = ["step0 = 'view'", frame.step0 == "buy"]
    counts = frame.transform(uniques.funnel, "user", steps, time="at", within=timedelta(minutes=30))
    assert_rows(counts, [(1, 2), (2, 1)], "step long, uniques long")
    with pytest.raises(uniques.UsageError, match="steps, not 1"):
        uniques.funnel(frame, "user", steps[0], time="at")


def test_an_unreadable_time_fails(spark):
    frame = spark.createDataFrame([("a", "1412345")], "u string, t string")
    with pytest.raises(Exception, match=r"1412345.* is no time"):
        uniques.count_uniques(frame, "u", time="t", every="day").collect()


def test_an_unknown_column_lists_the_others(spark):
    with pytest.raises(uniques.UsageError, match="columns are: id"):
        uniques.distinct_values(spark.range(1), "uid")


def test_distinct_values_are_text(spark):
    frame = spark.createDataFrame([(10.0,), (9.5,), (1e10,), (10.0,), (float("nan"),), (None,)], "n double")
    assert_rows(uniques.distinct_values(frame, "n"), [("10",), ("10000000000",), ("9.5",)], "n string")


@pytest.mark.parametrize(
    ("keep", "survivors"),
    [("first", [0, 2, 3]), ("last", [2, 3, 4]), ("latest:at", [1, 2, 3]), ("latest:n", [2, 3, 4])],
)
def test_dedup_records_keeps_rows_unchanged_and_in_order(spark, keep, survivors):
    records = [("a", "9", 0), (" a", "10", 1), ("", "1", 2), (None, "1", 3), ("a", None, 4)]
    schema = "id string, at string, n long"
    kept = spark.createDataFrame(records, schema).transform(uniques.dedup_records, key="id", keep=keep)
    assert_rows(kept, [records[index] for index in survivors], schema)


def test_rdd_forms(spark):
    pairs = spark.sparkContext.parallelize([("x", 1), ("x", 1), ("x", 2), ("y", 1)], 2)
    assert sorted(uniques.rdd.distinct(pairs).collect()) == [("x", 1), ("x", 2), ("y", 1)]
    assert uniques.rdd.count_distinct_by_key(pairs).collectAsMap() == {"x": 2, "y": 1}
    counts = uniques.rdd.filter_then_count(pairs, keep=lambda pair: pair[1] == 1, key=lambda pair: pair[0])
    assert counts.collectAsMap() == {"x": 2, "y": 1}


@pytest.mark.parametrize("ansi", ["true", "false"])
def test_the_sql_of_metrics_and_steps_follows_the_rules_for_files_in_any_session(spark, ansi):
    # In Denver, the clock skipped 02:30 that night.
    events = [("a", " view", "1.5", "2025/3/9 02:30"), ("a", "buy", "10", "2025/3/10"), ("b", "view", "", "2025/2/1")]
    frame = spark.createDataFrame(events, "u string, event string, price string, at string")
    conditions = ["event = 'view'", "price > 1", "at < '2025-03-01'", "hour(at) = 2", "unix_timestamp(at) % 86400 = 0"]
    settings = {"spark.sql.session.timeZone": "America/Denver", "spark.sql.ansi.enabled": ansi}
    for key, value in settings.items():
        spark.conf.set(key, value)
    try:
        metrics = [f"m{number}=at WHERE {sql}" for number, sql in enumerate([*conditions, "1 / (price - 10) < 0"])]
        counts = uniques.count_uniques(frame, "u", metrics=metrics)
        steps = uniques.funnel(frame, "u", ["event = 'view' AND price > 1", "price > 9"], time="at")
        assert {key: spark.conf.get(key) for key in settings} == settings
        assert list(map(tuple, [*counts.collect(), *steps.collect()])) == [(2, 3, 2, 2, 1, 1, 2, 1), (1, 1), (2, 1)]
    finally:
        for key in settings:
            spark.conf.unset(key)


def test_a_value_that_a_metric_cannot_read_fails(spark):
    frame = spark.createDataFrame([("a", "n/a")], "u string, price string")
    with pytest.raises(uniques.UsageError, match="--metric dear"):
        uniques.count_uniques(frame, "u", metrics="dear=u WHERE price >")
    with pytest.raises(Exception, match=r"n/a.* is no number"):
        uniques.count_uniques(frame, "u", metrics="dear=u WHERE price > 1").collect()


def test_dedup_records_keeps_columns_of_any_type(spark):
    vectors = [Vectors.dense(1, 2), Vectors.sparse(2, {1: 3}), None]
    frame = spark.createDataFrame(
        [(key, one, [one]) for key, one in zip("aab", vectors, strict=True)], ["k", "v", "vs"]
    )
    latest = uniques.dedup_records(frame.withColumn("n", F.when(F.col("v").isNotNull(), 1.5)), "k", "latest:n")
    assert latest.collect() == [("a", vectors[0], vectors[:1], 1.5), ("b", None, [None], None)]
    frame = frame.selectExpr(
        "*", "NULL AS nothing", "INTERVAL '1-2' YEAR TO MONTH AS age", "make_interval(1, 0, 0, 3) AS span"
    ).withColumn("twice", F.struct("k", "k"))
    kept = uniques.dedup_records(frame, "k", "last")
    assert kept.dtypes == frame.dtypes
    assert kept.select("k", "v").collect() == [("a", vectors[1]), ("b", None)]
    assert kept.selectExpr("string(struct(*))").collect() == frame.selectExpr("string(struct(*))").collect()[1:]


THROUGH_CONNECT = """
import uniques
spark = uniques.run("distinct", "examples/events.csv", id="user", engine="sail").frame.sparkSession
events = spark.createDataFrame([("a", "1.5", "update", "2025/3/9 02:30")], "u string, n string, e string, at string")
for zone in ("UTC", "America/Denver"):
    spark.conf.set("spark.sql.session.timeZone", zone)
    for sql in ("n > 1 AND e = 'update'", "hour(at) = 2"):
        try:
            print(uniques.count_uniques(events, "u", metrics=f"m=u WHERE {sql}").first().m)
        except uniques.UsageError as error:
            print(str(error).partition(",")[0])
"""


def test_through_connect_sql_on_times_is_never_read_in_another_zone(examples):
    pytest.importorskip("pysail")
    command = [sys.executable, "-c", THROUGH_CONNECT]
    printed = subprocess.check_output(command, cwd=examples.parent, text=True)
    assert printed.splitlines() == ["1", "1", "1", "--metric m works on times"]


def test_the_latest_of_one_microsecond(spark):
    rows = [("a", "2025-03-01 00:00:00.0000001"), ("a", "2025-03-01 00:00:00.0000009")]
    assert (
        uniques.dedup_records(spark.createDataFrame(rows, "k string, t string"), "k", "latest:t").collect() == rows[1:]
    )


@pytest.mark.parametrize("other", ["g", "G"])
def test_a_repeated_name_is_refused_where_it_is_used(spark, other):
    frame = spark.sql("SELECT 'a' AS u, 1 AS g").join(spark.sql(f"SELECT 'a' AS u, 2 AS {other}"), "u")
    assert uniques.run("count", frame, id="u").frame.collect() == [(1, 1)]
    for use in (
        lambda: uniques.run("count", frame, id="u", by="g"),
        lambda: uniques.run("dedup", frame, key="u"),
        lambda: uniques.count_uniques(frame, other),
        lambda: uniques.dedup_records(frame, "u"),
    ):
        with pytest.raises(uniques.UsageError, match="several columns of the frame are named 'g'"):
            use()


def test_other_frames_are_sent_to_run():
    table = pa.table({"u": [1]})
    for use in (
        lambda: uniques.count_uniques(table, "u"),
        lambda: uniques.compare(table, table, "u"),
        lambda: uniques.dedup_records(table, "u"),
        lambda: uniques.funnel(table, "u", ["u > 0", "u > 1"], time="u"),
    ):
        with pytest.raises(uniques.UsageError, match=r"not a pyarrow\.Table.*uniques\.run"):
            use()
