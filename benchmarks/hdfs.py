"""`uv` beside plain PySpark, both from one HDFS on this machine. Nothing else should run on the machine meanwhile.

It times whole processes on track logs, and then how soon Spark starts the first task on many files of 20 MB. To save
the disk, those are up to 200 files in each of several snapshots. It needs Maven, as the cluster tests do.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import Any

import psutil
from measure import Contender, compare, process
from workloads import STANDARD_ROWS, Workload

HERE = Path(__file__).resolve().parent
PLAIN = "plain PySpark"
_ROWS_IN_20_MB, _FILES_IN_A_SNAPSHOT = 32_000, 200
_LOG_OF_TASKS = """
appender.file.type = File
appender.file.name = file
appender.file.fileName = {}
rootLogger.level = warn
rootLogger.appenderRef.file.ref = file
logger.tasks.name = org.apache.spark.executor.Executor
logger.tasks.level = info
"""
# Takes the input and the output folder.
Command = Callable[[str, Path], Sequence[object]]


def commands(scratch: Path) -> dict[str, Command]:
    (scratch / "hdfs_native.py").write_text("raise ImportError\n")
    without_extra = ["env", "PYTHONPATH=" + os.pathsep.join([str(scratch), *filter(None, [os.getenv("PYTHONPATH")])])]
    ours, plain = [sys.executable, "-m", "uniques", "uv"], [sys.executable, HERE / "baselines.py", "pyspark", "uv"]
    found: dict[str, Command] = {
        PLAIN: lambda source, target: [*plain, source, target],
        "uniques": lambda source, target: [*without_extra, *ours, source, "-o", target],
    }
    if find_spec("hdfs_native"):
        found["with hdfs-native"] = lambda source, target: [*ours, source, "-o", target]
    return found


def whole_runs(hdfs: Any, logs: Path, scratch: Path, rounds: int) -> None:
    hdfs.dfs("-put", logs, "/track")
    # The data node's own files, so that they are in the page cache for everyone.
    blocks, source = hdfs.conf.parent / "data", f"{hdfs.url}/track"
    runs = {
        name: process(lambda target, command=command: command(source, target))  # type: ignore[misc]
        for name, command in commands(scratch).items()
    }
    figures = compare({name: Contender(run, blocks) for name, run in runs.items()}, rounds)
    for name, found in figures.items():
        speed = figures[PLAIN].seconds / found.seconds
        print(f"  {name:20}{found.seconds:6.1f} s{speed:6.2f} times as fast{found.peak_gib:6.1f} GiB", flush=True)


def first_tasks(hdfs: Any, one_file: Path, count: int, scratch: Path, rounds: int) -> None:
    snapshots = -(-count // _FILES_IN_A_SNAPSHOT)
    (folder := scratch / "many").mkdir()
    for number in range(count // snapshots):
        (folder / f"part{number:04d}.txt").symlink_to(one_file)
    hdfs.dfs("-put", "-d", "-t", 4, folder, "/many")
    for number in range(snapshots):
        hdfs.dfs("-createSnapshot", "/", f"s{number}")
    source = f"{hdfs.url}/.snapshot/*/many"
    for name in (PLAIN, "uniques"):
        command = commands(scratch)[name]
        runs = (until_first_task(command(source, scratch / f"{name}-{n}"), scratch) for n in range(rounds))
        print(f"  {name:20}{median(runs):6.1f} s", flush=True)


def until_first_task(command: Sequence[object], scratch: Path) -> float:
    """Seconds from the start of the process until Spark's log shows a task. The process is then killed."""
    log, settings = scratch / "tasks.log", scratch / "log4j2.properties"
    log.write_text("")
    settings.write_text(_LOG_OF_TASKS.format(log))
    env = {**os.environ, "JAVA_TOOL_OPTIONS": f"-Dlog4j2.configurationFile={settings}", "TMPDIR": str(scratch)}
    began, child = time.perf_counter(), psutil.Popen(list(map(str, command)), env=env, stderr=subprocess.DEVNULL)
    while "Running task" not in log.read_text():
        if child.poll() is not None:
            raise SystemExit(f"{command} started no task")
        time.sleep(0.05)
    seconds = time.perf_counter() - began
    for member in (child, *child.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            member.kill()
    child.wait()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=STANDARD_ROWS["track"], help="of track logs; 0 leaves that out")
    parser.add_argument("--files", type=int, default=1000, help="of 20 MB; 0 leaves that out")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--start-rounds", type=int, default=1, help="for the time until the first task")
    parser.add_argument("--cache", type=Path, default=Path(".cache/workloads"), help="holds the input: 2.5 GB")
    given = parser.parse_args()
    os.environ.pop("UNIQUES_ENGINE", None)
    sys.path.append(str(HERE.parent / "tests"))
    start_hdfs, cache = import_module("cluster.components.hadoop").hdfs, given.cache.absolute()

    with tempfile.TemporaryDirectory() as folder, start_hdfs(Path(folder) / "hdfs") as hdfs:
        (scratch := Path(folder) / "scratch").mkdir()
        if given.rows:
            print(f"uv on {given.rows:,} rows (median of {given.rounds})")
            whole_runs(hdfs, Workload("track", given.rows).folder(cache), scratch, given.rounds)
        if given.files:
            print(f"until the first task, on {given.files:,} files of 20 MB (median of {given.start_rounds})")
            (one_file,) = Workload("track", _ROWS_IN_20_MB, files=1).folder(cache).iterdir()
            first_tasks(hdfs, one_file, given.files, scratch, given.start_rounds)


if __name__ == "__main__":
    main()
