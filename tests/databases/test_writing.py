"""A database's table as the output: what it holds afterwards, also when the write is cut short."""

import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import date, datetime, timezone
from decimal import Decimal
from urllib.parse import quote

import pyarrow as pa
import pytest

import uniques
from support import rows
from uniques.databases.registry import KINDS

servers = pytest.mark.parametrize("database", ["postgresql", "mysql"], indirect=True)
sqlite_only = pytest.mark.parametrize("database", ["sqlite"], indirect=True)
# Runs the command line, but stops once all rows are sent, and commits only after a line on standard input.
PAUSED = """
import sys
from uniques.cli.main import main
from uniques.databases.database import Database
commit = Database.commit
Database.commit = lambda self: (print(flush=True), input(), commit(self))
sys.exit(main())
"""
OLD = [("2025-03-01", 1, 1), ("2025-03-02", 1, 1)]


@pytest.fixture
def daily(spark, database):
    def daily(*times, **options):
        frame = pa.table({"u": pa.array(range(len(times)), pa.int64()), "t": pa.array(times, pa.string())})
        uniques.run("count", frame, spark=spark, id="u", time="t", every="day", output=database.url("uv"), **options)
        return held(database)

    return daily


@pytest.fixture
def paused(database, write):
    """A run that has written three visits of March 2, and has not committed."""
    source = write("a.csv", "u,t\na,2025-03-02\nb,2025-03-02\nc,2025-03-02\n")
    started = []

    def paused():
        words = ["count", source, "--id", "u", "--time", "t", "--every", "day", "--engine", "sail", "--replace-periods"]
        command = [sys.executable, "-c", PAUSED, *words, "-o", database.url("uv")]
        started.append(run := subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        assert run.stdout.readline() == b"\n"
        return run

    yield paused
    for run in started:
        with run:
            run.kill()


def held(database):
    return database.sql("SELECT period, uniques, records FROM uv ORDER BY period")


def test_a_table_is_made_and_then_replaced_only_as_asked(database, daily, spark):
    assert daily("2025-03-01", "2025-03-02") == OLD
    with pytest.raises(uniques.UsageError, match="--overwrite"):
        daily("2025-03-02")
    with pytest.raises(uniques.DataError, match="no records"):
        daily(overwrite=True)
    with pytest.raises(uniques.UsageError, match="has the columns period, uniques, records, and this result has"):
        daily("2025-03-02", by="u", overwrite=True)
    with pytest.raises(uniques.UsageError, match="needs a result that has periods"):
        uniques.run("count", pa.table({"u": [1]}), spark=spark, id="u", output=database.url("uv"), replace_periods=True)
    alias = database.url("uv").replace("127.0.0.1", "localhost")
    with pytest.raises(uniques.UsageError, match="the input"):
        uniques.run("dedup", alias, spark=spark, key="uniques", output=database.url("uv"), overwrite=True)
    assert daily(replace_periods=True) == OLD
    assert daily("2025-03-02", "2025-03-02", replace_periods=True) == [OLD[0], ("2025-03-02", 2, 2)]
    days = [str(date.fromordinal(740_000 + n)) for n in range(600)]
    assert daily(*days, overwrite=True) == daily(*days, replace_periods=True) == [(day, 1, 1) for day in days]


@sqlite_only
@pytest.mark.parametrize(
    ("job", "options"), [("frequency", {}), ("funnel", {"step": ["u > 0", "u > 1"]})], ids=["frequency", "funnel"]
)
def test_other_jobs_with_periods_replace_them(database, spark, job, options):
    asked = {"id": "u", "time": "t", "every": "day", "output": database.url("uv"), "replace_periods": True, **options}
    for days in (["2025-03-01", "2025-03-02"], ["2025-03-02", "2025-03-02"]):
        uniques.run(job, pa.table({"u": [1, 2], "t": days}), spark=spark, **asked)
    found = database.sql("SELECT period, max(uniques) FROM uv GROUP BY period ORDER BY period")
    assert found == [("2025-03-01", 1), ("2025-03-02", 2)]


@sqlite_only
def test_retention_by_group_replaces_cohorts_and_not_groups(database, spark, write, tmp_path):
    store = str(tmp_path / "store")
    source = write("a.csv", "u,g,t\na,x,2025-03-01\nb,x,2025-03-02\nc,,2025-03-02\n")
    uniques.run("load", store, source, spark=spark, id="u", by="g", time="t")
    asked = {"by": "g", "every": "day", "output": database.url("uv"), "replace_periods": True}
    uniques.run("retention", store, spark=spark, **asked)
    uniques.run("retention", store, spark=spark, from_="2025-03-02", **asked)
    found = database.sql("SELECT cohort, count(*) FROM uv GROUP BY cohort ORDER BY cohort")
    assert found == [("2025-03-01", 2), ("2025-03-02", 2)]


def test_a_users_own_table_keeps_its_design(database, daily):
    database.sql(
        "CREATE TABLE uv (records int, note varchar(9) DEFAULT 'n', period date, uniques int CHECK (uniques < 2))"
    )
    for _ in range(2):
        daily("2025-03-01", replace_periods=True)
    with pytest.raises(uniques.DataError, match=r"(?i)constraint"):
        daily("2025-03-02", "2025-03-02", overwrite=True)
    assert [tuple(map(str, row)) for row in database.sql("SELECT * FROM uv")] == [("1", "n", "2025-03-01", "1")]


def test_names_and_values_stay_text(database, spark):
    table, names = "日 报\"`'%s;--.", ["省 份", "a\"b`c'd", "%s %(x)s ?", "select"]
    values = ["北京😀", "'); DROP TABLE x; --", 'a\\b\n\t"c",', "\\.", "", "NULL", "007", "a", "A", None]
    frame, url = (
        pa.table({"n": range(10), **dict.fromkeys(names, values)}),
        database.url(quote(table).replace(".", "%2E")),
    )
    for _ in range(2):
        uniques.run("dedup", frame, spark=spark, key="n", output=url, overwrite=True)
    assert database.tables() == [(table,)]
    quoted = '"' + table.replace('"', '""') + '"'
    assert database.sql(f"SELECT * FROM {quoted} ORDER BY n") == [(n, *[value] * 4) for n, value in enumerate(values)]
    assert database.sql(f'SELECT count(DISTINCT "select") FROM {quoted}') == [(9,)]
    assert uniques.run("dedup", url, spark=spark, key="n").frame.columns == ["n", *names]


def test_typed_values_come_back(database, spark):
    row = {"n": 2**62, "price": Decimal("12.50"), "share": 0.1, "raw": b"\xff\x00", "day": date(2025, 3, 1)}
    row |= {"at": datetime(2025, 3, 1, 23, 0, 0, 5, timezone.utc), "tags": ["北"]}
    uniques.run("dedup", pa.Table.from_pylist([row]), spark=spark, key="n", output=database.url("t"))
    assert database.sql("SELECT n, price, share, raw FROM t") == [(2**62, 12.5, 0.1, b"\xff\x00")]
    at = "2025-03-01 23:00:00.000005" + "Z" * (database.kind != "mysql")
    found = rows(uniques.run("distinct", database.url("t"), spark=spark, id=list(row)))
    assert found == [(str(2**62), "12.5", "0.1", "\\xff00", "2025-03-01", at, '["北"]')]


@pytest.mark.parametrize("exists", [True, False])
def test_a_killed_run_leaves_the_table_as_it_was(database, daily, paused, exists):
    if exists:
        daily("2025-03-01", "2025-03-02")
    (run := paused()).kill()
    assert run.wait() == -signal.SIGKILL
    assert held(database) == OLD if exists else ("uv",) not in database.tables()
    assert daily("2025-03-01", "2025-03-02", overwrite=True) == OLD
    assert database.tables() == [("uv",)]


@servers
@pytest.mark.parametrize("exists", [True, False])
def test_a_lost_connection_leaves_the_table_as_it_was(database, daily, monkeypatch, exists):
    if exists:
        daily("2025-03-01", "2025-03-02")
    sent = KINDS[database.kind].sent
    monkeypatch.setattr(
        KINDS[database.kind], "sent", lambda *given: (database.cut_other_connections(), sent(*given))[1]
    )
    with pytest.raises(uniques.DataError, match=r"(?i)connection|gone away"):
        daily("2025-03-03", overwrite=True)
    assert held(database) == OLD if exists else ("uv",) not in database.tables()


@pytest.mark.parametrize("exists", [True, False])
def test_two_writers_take_turns(database, daily, paused, monkeypatch, exists):
    if exists:
        daily("2025-03-02")
    first, begin, has_come = paused(), KINDS[database.kind].begin, threading.Event()
    monkeypatch.setattr(KINDS[database.kind], "begin", lambda self: (has_come.set(), begin(self)))
    with ThreadPoolExecutor() as pool:
        second = pool.submit(daily, "2025-03-01", "2025-03-02", replace_periods=True)
        try:
            assert has_come.wait(120)
            assert not wait([second], 0.5).done
        finally:
            first.communicate(b"\n")
        assert (first.returncode, second.result()) == (0, OLD)


@servers
def test_what_a_server_would_spoil_in_silence_is_refused(database, daily, spark):
    if database.kind == "mysql":
        database.sql("CREATE TABLE uv (period text, uniques int, records int) ENGINE MyISAM")
        with pytest.raises(uniques.UsageError, match="MyISAM"):
            daily("2025-03-01", overwrite=True)
    else:
        with pytest.raises(uniques.UsageError, match="63 bytes"):
            uniques.run("distinct", pa.table({"省" * 22: [1]}), spark=spark, id="省" * 22, output=database.url("long"))
    database.sql("CREATE TABLE short (u varchar(2))")
    with pytest.raises(uniques.DataError, match="too long"):
        uniques.run(
            "distinct", pa.table({"u": ["abc"]}), spark=spark, id="u", output=database.url("short"), overwrite=True
        )


def test_dedup_writes_records_of_text_as_columns(database, spark, write):
    uniques.run("dedup", write("a.csv", "k,省.市\n1,007\n1,b\n2,\n"), spark=spark, key="k", output=database.url("t"))
    assert database.sql('SELECT k, "省.市" FROM t ORDER BY k') == [("1", "007"), ("2", None)]


def test_a_users_own_types_change_no_value(database, spark):
    def run(group="7", amount="19.99", time="2025-03-01 20:00:00", **options):
        frame = pa.table({"u": ["a"], "g": [group], "t": [time], "amount": [amount]})
        asked = {"id": "u", "by": "g", "time": "t", "every": "month", "measure": ["s=sum(amount)", "latest=max(t)"]}
        uniques.run("count", frame, spark=spark, output=database.url("uv"), replace_periods=True, **asked, **options)

    instant = "timestamptz(0)" if database.kind == "postgresql" else "timestamp"
    database.sql(f"CREATE TABLE uv (period date, g int, uniques int, records int, s decimal(6,2), latest {instant})")
    run(amount="1", tz="Asia/Shanghai")
    run(tz="Asia/Shanghai")
    wrong = [("g", {"group": "007"})]
    if database.kind != "sqlite":
        wrong += [("s", {"amount": "19.999"}), ("latest", {"tz": None}), ("latest", {"time": "2025-03-01 20:00:00.6"})]
    for column, options in wrong:
        with pytest.raises(uniques.DataError, match=f"left as it was. Its column '{column}'"):
            run(**{"tz": "UTC", **options})
    # The servers' own zone is Shanghai's.
    ((period, group, total, latest),) = database.sql("SELECT period, g, s, latest FROM uv")
    assert (group, str(total), str(latest)[:19]) == (7, "19.99", "2025-03-01 20:00:00")
    assert str(period) == ("2025-03" if database.kind == "sqlite" else "2025-03-01")
