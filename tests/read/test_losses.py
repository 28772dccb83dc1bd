"""What a run must not lose, hide or leak."""

import json
import os
import threading

import pytest

import uniques
from support import rows, text_of, totals

AWKWARD = [
    "+86 138-0000",
    "=1+1",
    "'=1+1",
    "''@a",
    "'plain",
    "a\\tb",
    "a\tb",
    "a\nb",
    'say "x", y',
    '="007"',
    "合计",
    "v",
]


@pytest.mark.parametrize("output_format", ["tsv", "csv", "jsonl", "parquet"])
def test_a_result_reads_back_with_its_names_and_values(spark, write, tmp_path, output_format):
    source = write("a.jsonl", "".join(json.dumps({"u": "a", "v": value}) + "\n" for value in [*AWKWARD, None]))
    how = {"spark": spark, "id": "u", "by": "v"}
    uniques.run("count", source, **how, output=tmp_path / "out", output_format=output_format)
    back = uniques.run("count", tmp_path / "out", spark=spark, id="uniques", by="v", partitions=3)
    assert rows(back) == [(value, 1, 1) for value in [None, *sorted(AWKWARD)]]


def test_a_phone_number_gets_no_apostrophe(spark, write, tmp_path):
    source = write("a.csv", "u\n+86 (138) 0000-1\n+A1\n")
    uniques.run("distinct", source, spark=spark, id="u", output=tmp_path / "out", output_format="csv")
    assert text_of(tmp_path / "out") == "u\n+86 (138) 0000-1\n'+A1\n"


def test_input_with_no_records_replaces_only_an_empty_result(spark, write, tmp_path):
    how = {"spark": spark, "id": "u", "output": tmp_path / "out", "overwrite": True}
    for content in ("u\n", "", "u\na\n"):
        uniques.run("count", write("a.csv", content), **how)
    with pytest.raises(uniques.DataError, match="no records"):
        uniques.run("count", write("a.csv", "u\n\n"), **how)
    assert text_of(tmp_path / "out") == "1\t1\n"


def test_dedup_drops_a_reject_only_when_told_and_no_ledger_quotes_it(spark, write):
    source = write("a.csv", "k,v\n1,a\n2,secret,c\n3,d\n1,f\n")
    with pytest.raises(uniques.DataError, match="--rejects DIR"):
        uniques.run("dedup", source, spark=spark, key="k")
    ledger = uniques.run("dedup", source, spark=spark, key="k", max_rejects=1).ledger
    assert ledger.reject_samples == [{"path": str(source), "line": 3, "reason": "field_count"}]
    assert b"secret" not in ledger.to_json()


@pytest.mark.parametrize(
    ("bad", "where", "is_refused"),
    [
        ("pay,soon,5", "event = 'pay'", True),
        ("pay,soon,5", "amount = 5", True),
        ("pay,2025-03-01,n/a", "event = 'pay' AND amount > 0", True),
        ("pay,soon,5", "event = 'view'", False),
        ("view,2025-03-01,n/a", "amount = 5", False),
    ],
)
def test_the_limit_on_rejects_holds_among_the_records_asked_for(spark, write, bad, where, is_refused):
    text = "u,event,t,amount\n" + "a,view,2025-03-01,1\n" * 2000 + f"b,{bad}\n" * 40 + "c,pay,2025-03-01,5\n"
    how = {"spark": spark, "id": "u", "time": "t", "every": "day", "where": where}
    if is_refused:
        with pytest.raises(uniques.DataError, match="40 of the 41 records that --where asks for"):
            uniques.run("count", write("a.csv", text), **how)
    else:
        assert sum(uniques.run("count", write("a.csv", text), **how).ledger.rejected.values()) == 40


def test_a_pipe_is_read_once_under_its_own_name(spark, tmp_path):
    os.mkfifo(pipe := tmp_path / "a.csv")
    threading.Thread(target=pipe.write_text, args=["u\na\nb\n"], daemon=True).start()
    result = uniques.run("count", pipe, spark=spark, id="u", column="f=input_file_name()", by="f")
    assert (rows(result), totals(result.ledger)) == ([(str(pipe), 2, 2)], {"kept": 2, "header": 1})


@pytest.mark.parametrize("ansi", ["true", "false"])
def test_where_on_a_frame_means_what_it_does_in_a_run(spark, ansi):
    session = spark.newSession()
    session.conf.set("spark.sql.ansi.enabled", ansi)
    frame = session.createDataFrame([("a", "1.5"), ("b", "1"), ("c", " 10 ")], "u string, price string")
    assert tuple(uniques.count_uniques(frame, "u", where="price > 1").first()) == (2, 2)
    assert [row.u for row in uniques.dedup_records(frame, "u", where="price > 1").collect()] == ["a", "c"]


def test_a_store_loads_a_frame_in_the_frames_own_session(spark, tmp_path):
    session = spark.newSession()
    session.conf.set("spark.sql.session.timeZone", "Asia/Shanghai")
    frame, how = session.sql("SELECT 'a' AS u, TIMESTAMP '2025-03-02 01:00' AS t"), {"id": "u", "time": "t"}
    with pytest.raises(uniques.UsageError, match="Asia/Shanghai"):
        uniques.Store(tmp_path / "s").load(frame, **how, replace_days=True)
    loaded = uniques.Store(tmp_path / "s").load(frame, **how, replace_days=True, tz="Asia/Shanghai")
    assert rows(loaded) == [("2025-03-02", 0, 1)]


def test_a_sessions_own_function_may_have_a_name_near_a_built_in(spark, write):
    session = spark.newSession()
    session.udf.register("parse_ua", lambda agent: agent.partition("/")[0])
    result = uniques.run("distinct", write("a.csv", "ua\nx/1\nx/2\n"), spark=session, id="b", column="b=parse_ua(ua)")
    assert rows(result) == [("x",)]
