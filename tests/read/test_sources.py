"""The same rows give the same answer and the same ledger, whatever holds them. Delta is in `test_sail_sources.py`."""

from datetime import datetime, timezone

import pytest
from chispa import assert_df_equality

import uniques
from read.visits import OPTIONS, SCHEMA, expected, visits, write_files
from support import rows, totals


@pytest.mark.parametrize("seed", [1, 2])
def test_files_a_view_and_a_frame_equal_python_sets(spark, tmp_path, seed):
    table = visits(seed)
    frame = spark.createDataFrame(table, SCHEMA).repartition(3)
    frame.createOrReplaceTempView("visits")
    answer, ledger = expected(table)
    for source in (*write_files(table, tmp_path), "table:visits", frame):
        result = uniques.run("count", source, spark=spark, **OPTIONS)
        assert rows(result) == answer
        assert {reason: count for reason, count in totals(result.ledger).items() if reason != "header"} == ledger


def test_frames_and_files_are_read_in_the_order_given(spark, write):
    frame = spark.createDataFrame(
        [("b", "soon"), ("c", "2025-03-01"), ("c", "2025-03-01")], "u string, t string"
    ).coalesce(1)
    path = write("a.csv", "u,t\na,2025-03-01\nc,2025-03-01\n")
    result = uniques.run("count", path, frame, frame.limit(0), id="u", column="at=trim(t)", time="at", every="day")
    assert rows(result) == [("2025-03-01", 2, 4)]
    assert [(file["path"], file["read"]) for file in result.ledger.files] == [
        (str(path), 3),
        ("DataFrame", 3),
        ("DataFrame", 0),
    ]
    assert [(reject["path"], reject["line"]) for reject in result.ledger.reject_samples] == [("DataFrame", 1)]


def test_dedup_gives_a_frames_rows_back_with_their_types(spark):
    moment = datetime(2025, 3, 1, tzinfo=timezone.utc)
    table = [(7, 1e30, moment, {"k": [1]}), (7, 2.0, moment, None), (None, 0.0, None, {})]
    schema = "id long, `n.` double, at timestamp, more map<string,array<int>>"
    result = uniques.run("dedup", spark.createDataFrame(table, schema), key="id", keep="latest:n.")
    assert_df_equality(result.frame, spark.createDataFrame([table[0], table[2]], schema), ignore_nullable=True)
    assert totals(result.ledger) == {"kept": 2, "duplicate": 1}


def test_a_frame_means_what_it_does_in_the_callers_zone(spark, write):
    path = write("a.csv", "a,2025-03-01 23:30:00\n")
    spark.conf.set("spark.sql.session.timeZone", "America/Denver")
    try:
        frame, options = spark.read.csv(str(path), "u string, at timestamp"), {"time": "at", "every": "hour"}
        assert rows(uniques.run("count", frame, id="u", tz="America/Denver", **options)) == [("2025-03-01T23", 1, 1)]
        for count in (
            lambda: uniques.run("count", frame, id="u", **options),
            lambda: uniques.count_uniques(frame, "u", **options),
        ):
            with pytest.raises(uniques.UsageError, match="tz='America/Denver'"):
                count()
    finally:
        spark.conf.unset("spark.sql.session.timeZone")


def test_what_is_neither_a_path_nor_a_frame_is_refused():
    with pytest.raises(uniques.UsageError, match="not a dict"):
        uniques.run("count", {"u": [1]}, id="u")
