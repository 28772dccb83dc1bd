"""The four ways in give the same rows and ledger, and a caller's session is left as it was."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import uniques
from support import rows, totals, track
from uniques.engines.bundle import write_bundle
from uniques.read.files import source
from uniques.read.files.task import FileTask

pytestmark = pytest.mark.slow

BIN = Path(sys.executable).parent


@pytest.mark.parametrize("door", ["uniques", "python -m", "spark-submit"])
def test_each_door_gives_what_run_gives(spark, examples, tmp_path, door):
    submit = [BIN / "spark-submit", "--master", "local[*]", "--py-files", write_bundle(tmp_path / "uniques.zip")]
    start = {
        "uniques": [BIN / "uniques"],
        "python -m": [sys.executable, "-m", "uniques"],
        "spark-submit": [*submit, examples.parent / "app" / "submit.py"],
    }[door]
    environment = {**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}", "PYSPARK_PYTHON": sys.executable}
    command = [*start, "uv", examples / "track.log", "--ledger", "l.json"]
    command += ["--engine", "spark"] if door == "uniques" else []
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True)

    result = uniques.run("uv", examples / "track.log", spark=spark)
    assert rows(result) == [("1", 3), ("2", 2), ("37", 2)]
    assert done.stdout == "1\t3\n2\t2\n37\t2\n"
    ledger = json.loads((tmp_path / "l.json").read_text())
    assert ledger.pop("command") == {"job": "uv", "options": {"ledger": "l.json"}}
    same = {key: value for key, value in result.ledger.items() if key != "command"}
    assert ledger == {**same, "engine": ledger["engine"] if door == "python -m" else "spark"}
    summary = "\n".join(result.ledger.summary()) + "\n"
    assert done.stderr == summary if door == "uniques" else summary in done.stderr
    assert sorted(os.listdir(tmp_path)) == ["l.json", "uniques.zip"]


def test_a_callers_session_is_left_as_it_was(spark, examples, write):
    def state():
        context = spark.sparkContext
        return sorted(spark.sql("SET").collect()), context.getConf().getAll(), context.pythonExec, context.environment

    def cached():
        return set(spark.sparkContext._jsc.getPersistentRDDs())

    before, cached_before = state(), cached()
    uniques.run("uv", examples / "track.log", spark=spark, partitions=2).frame.unpersist()
    with pytest.raises(uniques.DataError):
        uniques.run("filter-count", write("a", "1,x\n"), spark=spark)
    assert state() == before
    assert cached() <= cached_before


@pytest.mark.parametrize(("job", "api"), [("uv", "dataframe"), ("dedup", "dataframe"), ("uv", "rdd")])
def test_a_retried_task_is_counted_once(spark, write, tmp_path, monkeypatch, job, api):
    log = write("log", "".join(track(f"g{n % 9}", str(n % 2)) for n in range(100)) + "\ncut\n")
    clean = uniques.run(job, log, spark=spark, api=api, partitions=3)

    class FailsOnceAtItsEnd(FileTask):
        def __call__(self, splits):
            from pyspark import TaskContext  # noqa: PLC0415

            yield from FileTask.__call__(self, splits)
            if TaskContext.get().attemptNumber() == 0:
                (tmp_path / f"failed-{TaskContext.get().partitionId()}").touch()
                raise RuntimeError("lost")

    monkeypatch.setattr(source, "FileTask", FailsOnceAtItsEnd)
    retried = uniques.run(job, log, spark=spark, api=api, partitions=3)

    assert len(list(tmp_path.glob("failed-*"))) == 3
    assert (rows(retried), retried.ledger) == (rows(clean), clean.ledger)
    assert sum(totals(retried.ledger).values()) == 102


def test_the_public_names_are_listed():
    assert {"run", "Store", "count_uniques", "rdd"} <= set(dir(uniques))
    assert all(getattr(uniques, name) for name in dir(uniques))
