"""Sail gives the same bytes and ledger as Spark. It needs its own process: PySpark uses one engine at a time."""

import json
import os
import subprocess
import sys

import pytest

import uniques
from support import text_of

pytestmark = pytest.mark.slow

pytest.importorskip("pysail")

RUN_ALL = """
import json, sys, uniques
for number, (job, path, options) in enumerate(json.loads(sys.argv[1])):
    uniques.run(job, path, output=f"sail-{number}", engine="sail", **options)
"""


def test_sail_equals_spark(spark, examples, write, tmp_path):
    # More rows than one of Sail's batches, which is where it could lose their order.
    pairs = write("pairs.csv", "k,v\n" + "".join(f"{n % 5},{n * 7919 % 30_000}\n" for n in range(60_000)))
    calls = [
        ("filter-count", pairs, {"partitions": 2}),
        ("dedup", pairs, {"partitions": 2}),
        ("dedup", pairs, {"key": "v", "keep": "latest:k"}),
        ("count", pairs, {"id": "k", "by": "v", "totals": True, "where": "k > 0", "output_format": "csv"}),
        ("count", examples / "orders.csv", {"id": "customer,city", "time": "ordered", "every": "week"}),
        ("user-count", write("empty.xml", ""), {}),
    ]
    command = [sys.executable, "-c", RUN_ALL, json.dumps(calls, default=str)]
    subprocess.run(command, cwd=tmp_path, env={**os.environ, "JAVA_HOME": "/nowhere"}, check=True)

    for number, (job, path, options) in enumerate(calls):
        result = uniques.run(job, path, spark=spark, output=tmp_path / f"spark-{number}", **options)
        theirs, ours = text_of(tmp_path / f"sail-{number}"), text_of(tmp_path / f"spark-{number}")
        assert theirs.splitlines() == ours.splitlines()
        ledger = json.loads((tmp_path / f"sail-{number}" / "_ledger.json").read_text())
        ledger.pop("layout", None)
        assert {**ledger, "command": None} == {**result.ledger, "engine": "sail", "command": None}


@pytest.fixture
def on_sail(tmp_path):
    """Runs a script that asserts, in a process whose temporary folder is `TMP`."""

    def on_sail(script):
        (tmp_path / "tmp").mkdir()
        env = {**os.environ, "TMPDIR": str(tmp_path / "tmp"), "UNIQUES_ENGINE": "sail"}
        subprocess.run([sys.executable, "-c", PRELUDE + script], cwd=tmp_path, env=env, check=True, timeout=120)
        assert os.listdir(tmp_path / "tmp") == []

    return on_sail


PRELUDE = """
import os, pathlib, pytest, uniques
from contextlib import closing
from uniques.engines.options import EngineOptions
from uniques.engines.start import open_engine
TMP = pathlib.Path(os.environ["TMPDIR"])
def files():
    return [path for path in TMP.rglob("*") if path.is_file()]
"""


def test_a_run_leaves_only_its_result_which_needs_nothing_else(on_sail, write):
    write("a.csv", "t,u\n" + "".join(f"2025-03-01,visitor-{n * 7919 % 90_000:05}\n" for n in range(90_000)))
    on_sail("""
loaded = uniques.run("load", "store", "a.csv", id="u", time="t")
assert files() == []
result = uniques.run("distinct", "a.csv", id="u")
os.remove("a.csv")
assert loaded.frame.count() == 1
assert result.frame.toArrow()[0].to_pylist() == [f"visitor-{n:05}" for n in range(90_000)]
assert len(files()) == 1
result.frame.unpersist()
assert files() == []
with pytest.raises(Exception, match="have been freed"):
    result.frame.count()
""")


def test_settings_and_estimates(on_sail, write):
    write("a.csv", "u\n" + "".join(f"{n}\n" for n in range(50_000)))
    on_sail("""
assert uniques.run("count", "a.csv", id="u", approx=True).frame.first()[0] == pytest.approx(50_000, rel=0.04)
with pytest.raises(uniques.UsageError, match="spark.driver.memory: Sail has no such setting"):
    uniques.run("count", "a.csv", id="u", conf="spark.driver.memory=1g")
options = EngineOptions(conf=("spark.sql.ansi.enabled=true", "spark.sql.shuffle.partitions=3"))
with closing(open_engine(options)) as engine:
    assert engine.spark.conf.get("spark.sql.shuffle.partitions") == "3"
    assert tuple(engine.spark.sql("SELECT 1 / 0, size(cast(null AS array<int>))").first()) == (None, None)
assert type(open_engine(EngineOptions(), engine.spark)) is type(engine)
""")


def test_ctrl_c_ends_a_run_and_leaves_the_session(on_sail):
    on_sail("""
import signal, pyarrow
signal.signal(signal.SIGINT, signal.default_int_handler)
def endless(batches):
    os.kill(os.getpid(), signal.SIGINT)
    while True:
        yield pyarrow.record_batch({"id": [1]})
with pytest.raises(KeyboardInterrupt), closing(open_engine(EngineOptions(engine="sail"))) as engine:
    engine.hold(engine.spark.range(0, 1, 1, 1).mapInArrow(endless, "id long").where("id = 0"))
assert engine.spark.range(3).count() == 3
""")


def test_a_session_outlasts_idle_time_and_a_lost_one_is_replaced(on_sail, write):
    write("a.csv", "u\na\nb\n")
    on_sail("""
import time
from uniques.engines.sail.privacy import hang_up
from uniques.engines.sail.sockets import tcp_sockets
os.environ["SAIL_SPARK__SESSION_TIMEOUT_SECS"] = "1"
first = uniques.run("count", "a.csv", id="u")
time.sleep(1.5)
assert first.frame.first()[0] == 2
hang_up(next(each.own for each in tcp_sockets() if each.peer is None))
time.sleep(0.2)
second = uniques.run("count", "a.csv", id="u")
assert second.frame.first()[0] == 2 and second.frame.sparkSession is not first.frame.sparkSession
""")


def test_a_run_that_exhausts_sail_is_finished_by_spark_unless_sail_was_asked_for(cli, write):
    source = write("a", "".join(f"{n * 7919 % 50_000:05}\n" for n in range(100_000)))
    starved = {f"SAIL_RUNTIME__MEMORY_POOL__{pool}__MAX_SIZE": "1000" for pool in ("FAIR", "GREEDY")}
    done = cli("dedup", source, env=starved)
    assert done.stdout.split() == [f"{n:05}" for n in range(50_000)]
    assert "ran on Spark: Sail ran out of memory" in done.stderr
    assert "--memory" in cli("dedup", source, "--engine", "sail", env=starved).stderr


def test_a_fault_of_sail_itself_is_no_fault_of_the_run(write):
    faulty = """
from uniques.cli.main import main
from uniques.engines.sail.engine import SailEngine
SailEngine.write = lambda engine, *_: engine.spark.sql("SELECT lost_in_planning").collect()
raise SystemExit(main())
"""
    done = subprocess.run([sys.executable, "-c", faulty, "dedup", write("a", "b\na\nb\n")], capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"a\nb\n")
    assert b"ran on Spark: Sail failed" in done.stderr


@pytest.mark.parametrize("greedy_bytes", ["1000", "2000000000"])
def test_input_that_may_not_fit_is_tried_in_memory_and_else_spilled(cli, write, greedy_bytes):
    pool = {"SAIL_RUNTIME__MEMORY_POOL__GREEDY__MAX_SIZE": greedy_bytes}
    lines = [f"{n * 7919 % 3_000_000:020}" for n in range(3_000_000)]
    source = write("a.csv", "\n".join(["u", *lines]))
    done = cli("count", source, "--id=u", "--engine=sail", "--memory=200m", env=pool)
    assert done.stdout == f"{len(set(lines))}\t{len(lines)}\n"


def test_input_that_was_thought_to_fit_is_spilled_too(cli, write):
    source = write("a", "".join(f"{n * 7919 % 50_000:05}\n" for n in range(100_000)))
    done = cli("dedup", source, "--engine=sail", env={"SAIL_RUNTIME__MEMORY_POOL__GREEDY__MAX_SIZE": "1000"})
    assert done.stdout.split() == [f"{n:05}" for n in range(50_000)]
