"""The benchmarks behind docs/performance.md. Nothing else should run on the machine meanwhile."""

import argparse
import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from baselines import plain_pyspark, plain_session
from measure import Contender, compare, process
from workloads import STANDARD_ROWS, Workload

import uniques

KINDS = {
    "uv": "track",
    "user-count": "comments",
    "product-kinds": "products",
    "dedup": "visits",
    "filter-count": "citations",
}
STANDARD = {job: Workload(kind, STANDARD_ROWS[kind]) for job, kind in KINDS.items()}


@dataclass(frozen=True)
class Bench:
    cache: Path
    rounds: int
    jobs: list[str]

    def ours(self, job: str, workload: Workload, *options: str) -> Contender:
        command = [sys.executable, "-m", "uniques", job, workload.folder(self.cache), *options]
        return Contender(process(lambda target: [*command, "-o", target]), workload.folder(self.cache))

    def theirs(self, tool: str, job: str, workload: Workload) -> Contender:
        command = [sys.executable, Path(__file__).with_name("baselines.py"), tool, job, workload.folder(self.cache)]
        return Contender(process(lambda target: [*command, target]), workload.folder(self.cache))

    def report(self, title: str, contenders: dict[str, Contender]) -> None:
        """Ratios are to the first contender."""
        figures = compare(contenders, self.rounds)
        first = next(iter(figures.values())).seconds
        print(f"\n{title} (median of {self.rounds})")
        for name, found in figures.items():
            memory = f"{found.peak_gib:6.2f} GiB" if found.peak_gib else ""
            print(f"  {name:24}{found.seconds:7.1f} s{found.seconds / first:7.2f} x{memory}", flush=True)


Suite = Iterator[tuple[str, dict[str, Contender]]]


def standard(bench: Bench) -> Suite:
    """Each job against the baselines, and on a tenth of its input; `uv` also on other shapes of input."""
    for job in bench.jobs:
        workload = STANDARD[job]
        contenders = {
            "uniques": bench.ours(job, workload),
            "plain PySpark": bench.theirs("pyspark", job, workload),
            "uniques --engine sail": bench.ours(job, workload, "--engine", "sail"),
            "DuckDB": bench.theirs("duckdb", job, workload),
            "a tenth of the input": bench.ours(job, replace(workload, rows=workload.rows // 10)),
        }
        if job == "uv":
            contenders["one file"] = bench.ours(job, replace(workload, files=1))
            contenders["5,000 files"] = bench.ours(job, replace(workload, files=5000))
            contenders["90% in one city"] = bench.ours(job, replace(workload, largest_city=90))
        yield job, contenders


def tiny(bench: Bench) -> Suite:
    ten_lines = Workload("track", 10, files=1)
    yield (
        "uv, ten lines",
        {"plain PySpark": bench.theirs("pyspark", "uv", ten_lines), "uniques": bench.ours("uv", ten_lines)},
    )


def memory(bench: Bench) -> Suite:
    for job in sorted({"uv", "dedup"} & set(bench.jobs)):
        yield job, {"uniques --memory 1g": bench.ours(job, STANDARD[job], "--memory", "1g")}


def tenfold(bench: Bench) -> Suite:
    for job in sorted({"product-kinds", "filter-count"} & set(bench.jobs)):
        large = replace(STANDARD[job], rows=10 * STANDARD[job].rows)
        yield job, {"uniques": bench.ours(job, STANDARD[job]), "ten times the input": bench.ours(job, large)}


def warm(bench: Bench) -> Suite:
    """Both in one session that the caller made with Spark's defaults, after a run of each on a tenth of the input."""
    spark = plain_session()
    spark.sparkContext.setLogLevel("ERROR")

    def ours(job: str, source: Path, target: Path) -> None:
        uniques.run(job, source, spark=spark, output=target).frame.unpersist()

    def theirs(job: str, source: Path, target: Path) -> None:
        plain_pyspark(spark, job, str(source), str(target))

    def both(job: str, workload: Workload) -> dict[str, Contender]:
        runs = {"uniques.run": ours, "plain PySpark": theirs}
        source = workload.folder(bench.cache)
        return {name: Contender(partial(run, job, source), source) for name, run in runs.items()}

    for job in sorted({"uv", "product-kinds"} & set(bench.jobs)):
        compare(both(job, replace(STANDARD[job], rows=STANDARD[job].rows // 10)), 1)
        yield f"{job}, warm session", both(job, STANDARD[job])
    spark.stop()


SUITES: dict[str, Callable[[Bench], Suite]] = {
    suite.__name__: suite for suite in (standard, tiny, memory, tenfold, warm)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--jobs", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cache", type=Path, default=Path(".cache/workloads"), help="holds the inputs: 27 GB for all")
    given = parser.parse_args()
    os.environ.pop("UNIQUES_ENGINE", None)
    bench = Bench(given.cache.absolute(), given.rounds, given.jobs)
    # The first run ever also saves the JVM's class archive.
    compare({"first run": bench.ours("uv", Workload("track", 10, files=1))}, 1)
    for suite in given.suites:
        for title, contenders in SUITES[suite](bench):
            bench.report(title, contenders)


if __name__ == "__main__":
    main()
