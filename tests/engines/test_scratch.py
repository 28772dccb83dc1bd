"""Temporary files hold ids, so they go when their run ends or is found dead."""

import os
import subprocess
import sys
import tempfile
from contextlib import closing

import uniques
from support import rows
from uniques.engines import scratch
from uniques.engines.options import EngineOptions
from uniques.engines.start import open_engine

HOLD_A_FOLDER = """
from uniques.engines.scratch import process_folder
folder = process_folder()
open(f"{folder}/log", "w").close()
print(folder, flush=True)
input()
"""


def test_a_folder_stays_while_its_process_lives_and_no_longer(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    command, env = [sys.executable, "-c", HOLD_A_FOLDER], {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as owner:
        folder = owner.stdout.readline().strip()
        scratch.clear_abandoned()
        assert os.path.isdir(folder)
        owner.kill()
    scratch.clear_abandoned()
    assert os.listdir(tmp_path) == []


def test_what_only_looks_like_ours_is_left(write, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    names = "uniques-20250301/log", "uniques-a1b2c3d4/store", "uniques-process-mine/a.csv", "elsewhere/.claimed-"
    files = [write(name, "") for name in names]
    for file in files:
        file.parent.chmod(0o700)
        os.utime(file.parent, (0, 0))
    (tmp_path / "uniques-process-link").symlink_to("elsewhere")
    scratch.clear_abandoned()
    assert all(file.exists() for file in files)


def test_a_load_leaves_no_cached_block_or_shuffle_file(spark, write, tmp_path):
    def files():
        return {path for path in scratch.process_folder().glob("blockmgr-*/*/*") if path.is_file()}

    log = write("a.csv", "t,u\n" + "".join(f"2025-03-0{n % 2 + 1},visitor-{n}\n" for n in range(100)))
    before = files()
    result = uniques.run("load", tmp_path / "store", log, id="u", time="t", partitions=2, spark=spark)
    assert files() - before == set()
    assert len(rows(result)) == 2


def test_a_result_that_is_freed_is_computed_again_without_its_shuffle_files(spark, write):
    result = uniques.run("count", write("a.csv", "u,g\na,x\nb,x\nb,y\n"), id="u", by="g", partitions=2, spark=spark)
    assert rows(result) == [("x", 2, 2), ("y", 1, 1)]
    result.frame.unpersist(blocking=True)
    assert [tuple(row) for row in result.frame.select("*").collect()] == [("x", 2, 2), ("y", 1, 1)]


def test_a_callers_own_cache_outlasts_the_run(spark):
    cached = spark.range(77).cache()
    with closing(open_engine(EngineOptions(), spark)) as engine:
        assert engine.hold(spark.range(77)).count() == 77
    assert cached.storageLevel.useMemory
    cached.unpersist()
