"""The benchmarks behind docs/performance.md. Nothing else should run on the machine meanwhile."""

import argparse
import compileall
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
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
TEN_LINES = Workload("track", 10, files=1)


@dataclass(frozen=True)
class Bench:
    cache: Path
    rounds: int
    jobs: list[str]
    against: Path | None = None
    engines: Sequence[str] = ("sail", "spark")
    # The folder that holds the package to run.
    source: Path = Path(uniques.__file__).parents[1]

    def ours(self, job: str, workload: Workload, *options: str) -> Contender:
        python = ["env", f"PYTHONPATH={self.source}", sys.executable]
        command = [*python, "-m", "uniques", job, workload.folder(self.cache), *options]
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
            print(f"  {name:24}{found.seconds:7.2f} s{found.seconds / first:7.2f} x{memory}", flush=True)


Suite = Iterator[tuple[str, dict[str, Contender]]]


def standard(bench: Bench) -> Suite:
    """Each job on each engine, beside what a user would write for that kind of engine."""
    for job in bench.jobs:
        workload = STANDARD[job]
        contenders = {
            "DuckDB": bench.theirs("duckdb", job, workload),
            "Polars": bench.theirs("polars", job, workload),
            "ClickHouse": bench.theirs("clickhouse", job, workload),
            "uniques": bench.ours(job, workload),
        }
        if "spark" in bench.engines:
            contenders["uniques --engine spark"] = bench.ours(job, workload, "--engine=spark")
            contenders["plain PySpark"] = bench.theirs("pyspark", job, workload)
        yield job, contenders


def shapes(bench: Bench) -> Suite:
    workload = STANDARD["uv"]
    others = {
        "8 files": workload,
        "one file": replace(workload, files=1),
        "5,000 files": replace(workload, files=5000),
        "90% in one city": replace(workload, largest_city=90),
    }
    yield "uv", {name: bench.ours("uv", other) for name, other in others.items()}


def tiny(bench: Bench) -> Suite:
    contenders = {
        "plain PySpark": bench.theirs("pyspark", "uv", TEN_LINES),
        "uniques": bench.ours("uv", TEN_LINES),
        "uniques --engine spark": bench.ours("uv", TEN_LINES, "--engine=spark"),
    }
    yield "uv, ten lines", contenders


def tenfold(bench: Bench) -> Suite:
    large = replace(STANDARD["dedup"], rows=10 * STANDARD["dedup"].rows)
    yield "dedup, ten times the input", {"uniques --memory 2g": bench.ours("dedup", large, "--memory=2g")}


def earlier(bench: Bench) -> Suite:
    """Beside another checkout, to see what a change has cost. It needs `--against`."""
    if bench.against is None:
        return
    before = replace(bench, source=bench.against / "app")
    sides = {"before": before, "now": bench}
    for job in bench.jobs:
        pairs = product(bench.engines, sides)
        yield job, {f"{side}, {on}": sides[side].ours(job, STANDARD[job], f"--engine={on}") for on, side in pairs}


def warm(bench: Bench) -> Suite:
    """Both in one session that the caller made with Spark's defaults, after one run of each that is not timed."""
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
        compare(both(job, STANDARD[job]), 1)
        yield f"{job}, warm session", both(job, STANDARD[job])
    spark.stop()


SUITES: dict[str, Callable[[Bench], Suite]] = {
    suite.__name__: suite for suite in (standard, tiny, shapes, tenfold, warm, earlier)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--jobs", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cache", type=Path, default=Path(".cache/workloads"), help="holds the inputs: 21 GB for all")
    parser.add_argument("--against", type=Path, help="another checkout, for the suite `earlier`")
    parser.add_argument("--engines", nargs="+", default=Bench.engines, help="for the suites `standard` and `earlier`")
    given = parser.parse_args()
    os.environ.pop("UNIQUES_ENGINE", None)
    bench = Bench(given.cache.absolute(), given.rounds, given.jobs, given.against, given.engines)
    # As pip would have done.
    for source in (bench.source, *([given.against / "app"] if given.against else [])):
        compileall.compile_dir(source, quiet=1)
    for suite in given.suites:
        for title, contenders in SUITES[suite](bench):
            bench.report(title, contenders)


if __name__ == "__main__":
    main()
