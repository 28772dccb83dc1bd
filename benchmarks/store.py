"""The store's benchmarks. Nothing else should run on the machine meanwhile.

On Sail each run is a whole process. On Spark all share one session with Spark's defaults, which a tenth of the input
has warmed. The input is the standard track workload.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from statistics import median
from typing import Any

from baselines import plain_pyspark, plain_session
from workloads import STANDARD_ROWS, Workload

import uniques

ENGINES = ("sail", "spark")
IDS = {"number ids": "sessionId", "text ids": "guid"}
MONTH = {"by": "cityId", "every": "month"}
# Who came in the first week, and not in the last.
SEGMENT = {"did": "day < '2015-08-08'", "never": "day > '2015-08-21'"}
Rows = list[list[str]]


@dataclass(frozen=True)
class Bench:
    workload: Workload
    cache: Path
    work: Path
    rounds: int
    files: int
    # A warm-up prints nothing.
    is_shown: bool = True

    @property
    def logs(self) -> Path:
        return self.workload.folder(self.cache)

    def store(self, engine: str, id_column: str = "guid") -> Path:
        return self.work / f"{engine}-{id_column}-{self.workload.rows}"

    def load(self, engine: str, id_column: str = "guid") -> Rows:
        shutil.rmtree(store := self.store(engine, id_column), ignore_errors=True)
        return run(engine, "load", store, self.logs, format="track-log", id=id_column, by="cityId")

    def loaded(self, engine: str) -> Path:
        if not self.store(engine).exists():
            self.load(engine)
        return self.store(engine)

    def side_by_side(self, title: str, contenders: Mapping[str, Callable[[], Rows]]) -> list[Rows]:
        """Prints each one's median time, and its ratio to the first one's. Returns their answers."""
        seconds: dict[str, list[float]] = {name: [] for name in contenders}
        answers = {}
        for _ in range(self.rounds):
            for name, contender in contenders.items():
                began = time.perf_counter()
                answers[name] = contender()
                seconds[name].append(time.perf_counter() - began)
        if self.is_shown:
            first = median(next(iter(seconds.values())))
            print(f"\n{title} (median of {self.rounds})")
            for name, found in seconds.items():
                each = ", ".join(f"{one:.2f}" for one in found)
                print(f"  {name:28}{median(found):7.2f} s{median(found) / first:7.2f} x   {each}", flush=True)
        return list(answers.values())


def load(bench: Bench, engine: str) -> None:
    """A first load, beside `uv` on the same logs."""
    for kind, column in IDS.items():
        uv = partial(run, engine, "uv", bench.logs, id=column)
        counted, _ = bench.side_by_side(f"{engine}, {kind}", {"uv": uv, "load": partial(bench.load, engine, column)})
        expect([row[:2] for row in run(engine, "query", bench.store(engine, column), by="cityId")] == counted)
    if bench.is_shown:
        print(f"  the store has {size(bench.store(engine)):,} bytes, the logs {size(bench.logs):,}")


def month(bench: Bench, engine: str) -> None:
    """A month by city from the store, beside a rescan of the logs: by DuckDB for Sail, by plain PySpark for Spark."""
    target = bench.work / "rescan"

    def rescan() -> Rows:
        shutil.rmtree(target, ignore_errors=True)
        if engine == "sail":
            script = Path(__file__).with_name("baselines.py")
            subprocess.run([sys.executable, script, "duckdb", "uv", bench.logs, target], check=True)
        else:
            plain_pyspark(session(), "uv", str(bench.logs), str(target))
        return [line.split("\t") for part in sorted(target.glob("part-*")) for line in part.read_text().splitlines()]

    rival = "DuckDB's rescan" if engine == "sail" else "plain PySpark's rescan"
    contenders = {"query": warmed_query(bench, engine, **MONTH), rival: rescan}
    stored, rescanned = bench.side_by_side(f"{engine}, a month by city", contenders)
    expect([row[1:3] for row in stored] == rescanned)


def segment(bench: Bench, engine: str) -> None:
    """The same query, for all ids and for a segment."""
    contenders = {
        "query": warmed_query(bench, engine, **MONTH),
        "segment": warmed_query(bench, engine, **MONTH, **SEGMENT),
    }
    everyone, some = (
        sum(int(row[2]) for row in rows) for rows in bench.side_by_side(f"{engine}, a segment", contenders)
    )
    expect(0 < some < everyone)


def grown(bench: Bench, engine: str) -> None:
    """Many small logs are loaded, and again after each has grown. One round."""
    logs, store = bench.work / "grown-logs", bench.work / "grown"
    for folder in (logs, store):
        shutil.rmtree(folder, ignore_errors=True)
    logs.mkdir()

    def add_day(day: int) -> Rows:
        for number in range(bench.files):
            with (logs / f"{number}.csv").open("a") as log:
                log.write("at,user\n" * (day == 1))
                log.writelines(f"2025-03-0{day} 10:{minute:02}:00,u{number}-{minute}\n" for minute in range(20))
        return run(engine, "load", store, logs, id="user", time="at")

    contenders = {"new": partial(add_day, 1), "grown": partial(add_day, 2)}
    _, changed = replace(bench, rounds=1).side_by_side(f"{engine}, a load of {bench.files:,} files", contenders)
    expect(changed == [["2025-03-02", "0", str(20 * bench.files)]])


PARTS = {part.__name__: part for part in (load, month, segment, grown)}


def run(engine: str, job: str, *paths: Path, **options: Any) -> Rows:
    if engine == "sail":
        flags = [f"--{name}={value}" for name, value in options.items()]
        command = [sys.executable, "-m", "uniques", job, *map(str, paths), *flags, "--engine", engine]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(done.stderr)
        return [line.split("\t") for line in done.stdout.splitlines()]
    frame = uniques.run(job, *paths, spark=session(), engine=engine, **options).frame
    rows = [list(map(str, row)) for row in frame.collect()]
    # Otherwise Spark would answer the next round from its cache.
    frame.unpersist()
    return rows


@cache
def session() -> Any:
    spark = plain_session()
    spark.sparkContext.setLogLevel("ERROR")
    return spark


def warmed_query(bench: Bench, engine: str, **options: Any) -> Callable[[], Rows]:
    """A query is over so soon that one run on a tenth of the input leaves most of its code uncompiled."""
    query = partial(run, engine, "query", bench.loaded(engine), **options)
    query()
    return query


def expect(agrees: bool) -> None:
    if not agrees:
        raise SystemExit("the answers differ")


def size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--engine", nargs="+", choices=ENGINES, default=ENGINES)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--rows", type=int, default=STANDARD_ROWS["track"])
    parser.add_argument("--files", type=int, default=2000, help="how many logs grow")
    parser.add_argument("--cache", type=Path, default=Path(".cache/workloads"), help="holds the inputs: 2.8 GB")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        bench = Bench(Workload("track", given.rows), given.cache.absolute(), Path(work), given.rounds, given.files)
        tenth = replace(bench, workload=Workload("track", given.rows // 10), rounds=1, files=10, is_shown=False)
        for engine in given.engine:
            for part in given.parts:
                if engine == "spark":
                    PARTS[part](tenth, engine)
                PARTS[part](bench, engine)


if __name__ == "__main__":
    main()
