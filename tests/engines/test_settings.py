"""No setting of a session changes a result, and a run leaves the session as it was."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime, timezone

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import uniques
from uniques.engines.options import EngineOptions
from uniques.engines.private import held_settings
from uniques.engines.start import open_engine

HOSTILE = {
    "mapreduce.fileoutputcommitter.marksuccessfuljobs": "false",
    "mapreduce.output.basename": "other",
    "mapreduce.output.fileoutputformat.compress": "true",
    "mapreduce.outputcommitter.factory.class": "no.such.Factory",
    "parquet.enable.dictionary": "false",
    "parquet.summary.metadata.level": "ALL",
    "spark.sql.ansi.doubleQuotedIdentifiers": "true",
    "spark.sql.ansi.enabled": "true",
    "spark.sql.caseSensitive": "true",
    "spark.sql.datetime.java8API.enabled": "true",
    "spark.sql.execution.arrow.useLargeVarTypes": "true",
    "spark.sql.files.maxRecordsPerFile": "1",
    "spark.sql.legacy.castComplexTypesToString.enabled": "true",
    "spark.sql.legacy.timeParserPolicy": "LEGACY",
    "spark.sql.parquet.compression.codec": "gzip",
    "spark.sql.parquet.datetimeRebaseModeInWrite": "LEGACY",
    "spark.sql.parquet.output.committer.class": "org.apache.hadoop.mapreduce.lib.output.BindingPathOutputCommitter",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MILLIS",
    "spark.sql.parser.escapedStringLiterals": "true",
    "spark.sql.retainGroupColumns": "false",
    "spark.sql.session.timeZone": "Asia/Shanghai",
    "spark.sql.sources.commitProtocolClass": "org.apache.spark.sql.execution.streaming.ManifestFileCommitProtocol",
    "spark.sql.timestampType": "TIMESTAMP_NTZ",
}


@pytest.fixture
def hostile(spark):
    session = spark.newSession()
    for key, value in HOSTILE.items():
        session.conf.set(key, value)
    return session


def test_the_bytes_are_those_of_a_plain_session(spark, hostile, write, tmp_path):
    times = [datetime(year, 1, 2, 20, 0, 0, 123456, timezone.utc) for year in (1200, 2025, 2025)]
    pq.write_table(pa.table({"k": ["a", "b", "b"], "t": times}), tmp_path / "in.parquet")
    text, before = write("in.csv", "u,g\na,x\nb,x\nb,y\n"), held_settings(hostile)

    def results(session, name):
        uniques.run("dedup", tmp_path / "in.parquet", key="k", spark=session, output=tmp_path / name / "typed")
        uniques.run("count", text, id="u", by="g", spark=session, output=tmp_path / name / "text")
        # The ledger names the output.
        written = tmp_path / name
        return {p.relative_to(written): p.read_bytes().replace(bytes(written), b"") for p in written.glob("*/[!.]*")}

    assert results(hostile, "hostile") == results(spark, "plain")
    assert pq.read_table(tmp_path / "hostile/typed")["t"].to_pylist() == times[:2]
    assert held_settings(hostile) == before


def test_expressions_mean_the_same_whatever_is_set_or_asked_for(hostile):
    cases = {
        "1 / 0": None,
        '"text"': "text",
        r"'a\tb'": "a\tb",
        "'${spark.master}'": "${spark.master}",
        "string(to_date('2025-03-01 and more', 'yyyy-MM-dd'))": None,
        "string(timestamp_seconds(0))": "1970-01-01 00:00:00",
        "string(struct(1))": "{1}",
        "size(cast(null AS array<int>))": None,
        "ID": 0,
    }
    options = EngineOptions(conf=("spark.sql.ansi.enabled=true", "spark.sql.shuffle.partitions=3"))
    with closing(open_engine(options, hostile)):
        assert list(hostile.range(1).selectExpr(*cases).first()) == list(cases.values())
        assert hostile.conf.get("spark.sql.shuffle.partitions") == "3"


def test_runs_take_turns_may_nest_and_all_know_the_callers_zone(hostile):
    before, asked = held_settings(hostile), threading.Event()

    def run():
        asked.set()
        with closing(open_engine(EngineOptions(), hostile)) as engine:
            return engine.callers_zone, hostile.conf.get("a.setting", None)

    with ThreadPoolExecutor(1) as pool:
        with closing(open_engine(EngineOptions(), hostile)) as outer:
            outer.set("a.setting", "outer")
            assert run() == ("Asia/Shanghai", "outer")
            asked.clear()
            waiting = pool.submit(run)
            asked.wait()
            assert hostile.sql("SELECT current_timezone()").first()[0] == "UTC"
        assert waiting.result() == ("Asia/Shanghai", None)
    assert held_settings(hostile) == before


def test_a_session_of_our_own_has_no_callers_zone(spark):
    with closing(open_engine(EngineOptions())) as engine:
        assert (engine.spark, engine.callers_zone) == (spark, None)
