"""Metrics, the largest groups, segments, what is new and funnels, as users ask for them."""

import csv
import json
import os
import subprocess
import sys

import pytest

import uniques
from jobs.answers import cases, events, write_events
from support import rows, text_of, totals, track

NAMES = [
    *("metrics", "metrics with conditions", "top", "segment", "segment and metric", "empty segment"),
    *("new values", "new keys", "funnel abcd", "funnel abca", "funnel aab", "funnel bb"),
    *("funnel of a segment", "funnel of columns", "many conditions", "funnel that nobody starts"),
]
FROM_A_FRAME = ("metrics with conditions", "new values", "funnel aab")


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    path, found = cases(tmp_path_factory.mktemp("questions"))
    assert list(found) == NAMES
    return path, found


@pytest.mark.parametrize("name", NAMES)
def test_answers_and_ledgers_equal_pythons(spark, generated, name):
    path, found = generated
    case, is_frame = found[name], name in FROM_A_FRAME
    source = spark.read.csv(str(path), header=True) if is_frame else path
    result = uniques.run(case.job, source, spark=spark, partitions=1 + NAMES.index(name) % 2, **case.options)
    assert rows(result) == case.rows
    assert totals(result.ledger) | {"header": 1} == {"kept": 0, **case.ledger}
    assert result.ledger.read == sum(case.ledger.values()) - is_frame


def test_clickhouse_gives_the_funnel_that_both_engines_must(generated):
    path, found = generated
    answer = pytest.importorskip("chdb").query(
        "SELECT user, windowFunnel(60)(toDateTime(at, 'UTC'), kinds LIKE 'a%', kinds LIKE 'b%', kinds LIKE 'c%') AS n "
        f"FROM file('{path}', CSVWithNames, 'user String, kinds String, at String') "
        "WHERE user != '' GROUP BY user HAVING n > 0 ORDER BY user"
    )
    levels = {user: int(level) for user, level in csv.reader(str(answer).splitlines())}
    assert set(levels.values()) == {1, 2, 3}
    expected = [(user, step, int(step <= level)) for user, level in levels.items() for step in (1, 2, 3)]
    assert found["funnel of columns"].rows == expected


@pytest.mark.parametrize("how", [{"api": "rdd"}, {"approx": True}])
def test_metrics_on_uv(spark, write, how):
    visits = [("a", "1", "x"), ("a", "1", "y"), ("b", "1", "y"), ("c", "2", "x"), ("", "3", "z"), ("", "3", "")]
    log = write("log", "".join(track(guid, city, province=province) for guid, city, province in visits))
    metrics = {"provinces": "provinceId", "east": "guid WHERE provinceId = 'x'"}
    result = uniques.run("uv", log, metric=metrics, totals=True, top=3, spark=spark, **how)
    assert result.frame.columns == ["cityId", "uniques", "provinces", "east"]
    assert rows(result) == [("(all)", 3, 3, 2), ("1", 2, 2, 1), ("2", 1, 1, 1), ("3", 0, 1, 0)]
    assert totals(result.ledger) == {"kept": 5, "missing_id": 1}


def test_metrics_of_positions_and_computed_columns_reject_no_record(spark, write):
    path = write("a.csv", "u,mail,price,n\na,X@b,1.5,1\nb,x@b,n/a,2\nc,y@b,1.2,3\nd,,7,4\n,,3,5\n,,,6\n")
    metrics = ["mail=2", "price=whole", "dear=u WHERE price > 1.3"]
    options = {"column": "whole=floor(price)", "normalize": "case", "header": True}
    result = uniques.run("count", path, id="u", metric=metrics, spark=spark, **options)
    assert rows(result) == [(4, 4, 2, 3, 2)]
    assert totals(result.ledger) == {"kept": 5, "header": 1, "missing_id": 1}
    assert result.ledger.unreadable == {"--column whole": 1, "--metric dear": 1}


def test_a_segment_sees_the_folders_that_where_rules_out(spark, write, tmp_path):
    write("logs/month=3/a.csv", "u\na\nb\n")
    write("logs/month=4/a.csv", "u\nb\nc\n")
    result = uniques.run("distinct", tmp_path / "logs", id="u", where="month = 3", never="month = 4", spark=spark)
    assert rows(result) == [("a",)]
    assert totals(result.ledger) == {"kept": 1, "header": 2, "filtered": 3}


@pytest.mark.parametrize(
    ("options", "survivors"),
    [({}, ["A", "c"]), ({"api": "rdd"}, ["A", "c"]), ({"keep_order": True, "normalize": "case"}, ["c"])],
)
def test_lines_against_several_inputs(spark, write, options, survivors):
    against = [write("one", "a\n\na\n"), write("two", "b\nz\n")]
    result = uniques.run("dedup", write("new", "c\nb\nA\nc\nb\n"), against=against, spark=spark, **options)
    assert rows(result) == [(line,) for line in survivors]
    assert totals(result.ledger) == {"kept": len(survivors), "duplicate": 5 - len(survivors)}
    assert totals(result.ledger.against) == {"kept": 4, "blank": 1}
    assert result.ledger.summary()[-2:] == ["against: read 5 records in 2 files; kept 4", "  skipped 1: blank 1"]


def test_known_keys_go_among_the_duplicates_and_where_is_for_the_input_only(spark, write, tmp_path):
    path = write("new.csv", "k,v\na,1\nb,2\n,3\nb,4\nc,0\na,5\n")
    against = spark.createDataFrame([(" a",), (None,), ("a",)], "K string")
    options = {"key": "k", "where": "v > 0", "duplicates": tmp_path / "left"}
    result = uniques.run("dedup", path, against=against, spark=spark, **options)
    assert rows(result) == [("b,2",), (",3",)]
    assert text_of(tmp_path / "left") == "k,v\na,1\nb,4\na,5\n"
    assert totals(result.ledger) == {"kept": 2, "header": 1, "filtered": 1, "duplicate": 3}
    assert totals(result.ledger.against) == {"kept": 2, "missing_id": 1}


def test_no_output_may_touch_what_is_read_against(spark, write):
    path, seen = write("new", "a\n"), write("seen/part-00000", "b\n")
    for output in ({"output": seen.parent, "overwrite": True}, {"ledger": seen}):
        with pytest.raises(uniques.UsageError, match="input"):
            uniques.run("dedup", path, against=seen.parent, spark=spark, **output)
    assert seen.read_text() == "b\n"


def test_a_funnel_compares_instants_and_rejects_a_record_with_no_time(spark, write):
    lines = ["a,2025-03-01T10:00+08:00,x", "a,2025-03-01T02:30Z,y", "b,2025-03-01T10:00Z,x", "b,,y"]
    path = write("a.csv", "\n".join(["step,t,e", *lines, "b,2025-03-01T10:30:00.000001Z,y"]))
    options = {"id": "step", "time": "t", "within": "30m", "by": "step", "step": ["e = 'x'", "e = 'y'"]}
    result = uniques.run("funnel", path, spark=spark, **options)
    assert result.frame.columns == ["step_", "step", "uniques"]
    assert rows(result) == [("a", 1, 1), ("a", 2, 1), ("b", 1, 1), ("b", 2, 0)]
    assert totals(result.ledger) == {"kept": 4, "header": 1, "bad_time": 1}


def test_a_funnel_holds_at_both_ends_of_the_calendar(spark, write):
    path = write("a.csv", "u,t,e\na,0001-01-05,x\na,9999-12-30,y\na,9999-12-30,z\nb,0001-01-05,x\nb,0001-01-05,y\n")
    steps = [f"e = '{event}'" for event in "xyz"]
    assert rows(uniques.run("funnel", path, id="u", time="t", step=steps, spark=spark)) == [(1, 2), (2, 2), (3, 1)]


WRONG = """
import json, sys, uniques
for job, options in json.loads(sys.argv[1]):
    try:
        uniques.run(job, "a.csv", **options)
    except uniques.UsageError as error:
        print(str(error).splitlines()[0])
"""


def test_mistakes_are_named_before_spark_starts(tmp_path):
    write_events(tmp_path / "a.csv", events(1, users=3))
    (tmp_path / "b.csv").write_text("other,more\n1,2\n")
    funnel = {"time": "at", "step": ["price > 1", "price > 2"]}
    mistakes = [
        ("count", {"metric": "ip"}, "give NAME=COLS"),
        ("count", {"metric": "ip WHERE price = 1"}, "give NAME=COLS"),
        ("count", {"metric": "n=WHERE price = 1"}, "give NAME=COLS"),
        ("count", {"metric": "n=ip WHERE "}, "give NAME=COLS"),
        ("count", {"metric": "n=ip WHERE price >"}, "--metric n 'price >' is not a SQL condition"),
        ("count", {"metric": "n=pi"}, "no column 'pi'"),
        ("count", {"metric": "Records=ip"}, "--metric Records: another column"),
        ("count", {"metric": ["n=ip", "N=city"]}, "--metric N: another column"),
        ("uv", {"metric": "cityId=ip"}, "--metric cityId: another column"),
        ("count", {"top": 3}, "needs --by"),
        ("count", {"top": 0, "by": "city"}, "1 or more"),
        ("count", {"never": "1 + price"}, "--never: "),
        ("distinct", {"against": "b.csv"}, "b.csv: no column 'user'"),
        ("distinct", {"against": ""}, "give a path"),
        ("funnel", {**funnel, "step": "price > 1"}, "2 to 20 steps"),
        ("funnel", {**funnel, "step": ["price > 1", "price >"]}, "--step 2 'price >' is not"),
        ("funnel", {**funnel, "time": None}, "funnel needs --time"),
        *(("funnel", {**funnel, "within": text}, "such as 30m") for text in ("30", "1M", "-1h", "1y")),
    ]
    calls = json.dumps([(job, {"id": "user", "engine": "spark", **options}) for job, options, _ in mistakes])
    # No JVM could start.
    environment = {**os.environ, "JAVA_HOME": "/nowhere", "PATH": "/nowhere"}
    command = [sys.executable, "-c", WRONG, calls]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True)
    for said, (_, _, cause) in zip(done.stdout.splitlines(), mistakes, strict=True):
        assert cause in said
