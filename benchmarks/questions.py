"""Several metrics and a funnel on the standard track logs: their speed in one warm session, and their memory."""

import argparse
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from baselines import plain_session
from measure import Contender, compare
from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F
from run import STANDARD, Bench, Suite
from workloads import Workload

import uniques

# Each metric's name, its column and its condition.
METRICS = [("visits", "sessionId", None), ("ips", "ip", None), ("late", "guid", "hour(trackTime) >= 18")]
# A record meets one of them or none: about 33%, 22% and 11% do.
STEPS = [f"url RLIKE '/goods/[{digits}]'" for digits in ("1-3", "45", "6")]
WITHIN_DAYS = 7
_METRIC_TEXTS = [f"{name}={column}" + f" WHERE {where}" * bool(where) for name, column, where in METRICS]


def ours(spark: SparkSession, job: str, source: Path, target: Path, **options: Any) -> None:
    uniques.run(job, source, spark=spark, output=target, **options).frame.unpersist()


def separate_runs(spark: SparkSession, source: Path, target: Path) -> None:
    """The four answers, pasted side by side as the one run writes them."""
    columns = []
    for _, column, where in [("uniques", "guid", None), *METRICS]:
        counts = uniques.run("uv", source, id=column, where=where, spark=spark).frame
        columns.append({row[0]: row[1] for row in counts.collect()})
        counts.unpersist()
    lines = ("\t".join([city, *(str(each.get(city, 0)) for each in columns)]) for city in sorted(set().union(*columns)))
    target.mkdir()
    (target / "part-00000").write_text("".join(f"{line}\n" for line in lines))


def plain_funnel(spark: SparkSession, source: Path, target: Path) -> None:
    """Each record learns when the latest chain began that has come as far as the step before its own."""
    cell = F.col("cell")
    records = spark.read.text(str(source)).select(F.split("value", "\t").alias("cell")).where(F.size(cell) >= 36)
    views = records.select(cell[5].alias("guid"), cell[1].alias("url"), F.unix_timestamp(cell[17]).alias("at"))
    first, second, third = F.col("is0"), F.col("is1"), F.col("is2")
    marked = views.where(F.trim("guid") != "").selectExpr("guid", "at", *(f"{s} AS is{n}" for n, s in enumerate(STEPS)))
    so_far = Window.partitionBy("guid").orderBy("at").rangeBetween(Window.unboundedPreceding, 0)
    chains = (
        marked.where(first | second | third)
        .withColumn("viewed", F.max(F.when(first, F.col("at"))).over(so_far))
        .withColumn("carted", F.max(F.when(second, F.col("viewed"))).over(so_far))
    )
    earliest = F.col("at") - WITHIN_DAYS * 86400
    reached = F.when(first, 1).when(second & (F.col("viewed") >= earliest), 2)
    furthest = chains.groupBy("guid").agg(F.max(reached.when(third & (F.col("carted") >= earliest), 3)).alias("step"))
    counts = furthest.agg(*(F.count_if(F.col("step") >= step) for step in (1, 2, 3))).collect()[0]
    target.mkdir()
    (target / "part-00000").write_text("".join(f"{step}\t{count}\n" for step, count in enumerate(counts, 1)))


def speed(bench: Bench, logs: Workload) -> Suite:
    """All in one session that the caller made with Spark's defaults, after a run of each on a tenth of the input."""
    spark = plain_session()
    spark.sparkContext.setLogLevel("ERROR")
    funnel = {"format": "track-log", "id": "guid", "step": STEPS, "within": f"{WITHIN_DAYS}d"}
    pairs: dict[str, dict[str, Callable[[Path, Path], None]]] = {
        "uv": {
            "four separate runs": partial(separate_runs, spark),
            "three metrics": partial(ours, spark, "uv", metric=_METRIC_TEXTS),
        },
        "funnel": {
            "uniques.run": partial(ours, spark, "funnel", **funnel),
            "plain PySpark": partial(plain_funnel, spark),
        },
    }

    def both(job: str, workload: Workload) -> dict[str, Contender]:
        source = workload.folder(bench.cache)
        return {name: Contender(partial(run, source), source) for name, run in pairs[job].items()}

    for job in bench.jobs:
        compare(both(job, replace(logs, rows=logs.rows // 10)), 1)
        yield f"{job}, warm session", both(job, logs)
    spark.stop()


def memory(bench: Bench, logs: Workload) -> Suite:
    """Whole processes with the same heap, on a tenth of the input and on all of it."""
    options = {
        "uv": [f"--metric={text}" for text in _METRIC_TEXTS],
        "funnel": ["--format=track-log", "--id=guid", f"--within={WITHIN_DAYS}d", *(f"--step={s}" for s in STEPS)],
    }
    sizes = {"a tenth of the input": replace(logs, rows=logs.rows // 10), "ten times that": logs}
    for job in bench.jobs:
        given = (*options[job], "--engine=spark", "--memory=1g")
        yield f"{job}, --memory 1g", {name: bench.ours(job, size, *given) for name, size in sizes.items()}


SUITES = {suite.__name__: suite for suite in (speed, memory)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--jobs", nargs="+", choices=("uv", "funnel"), default=["uv", "funnel"])
    parser.add_argument("--rows", type=int, default=STANDARD["uv"].rows, help="of the track logs")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cache", type=Path, default=Path(".cache/workloads"), help="holds the inputs: 3 GB")
    given = parser.parse_args()
    os.environ.pop("UNIQUES_ENGINE", None)
    bench = Bench(given.cache.absolute(), given.rounds, given.jobs)
    for suite in given.suites:
        for title, contenders in SUITES[suite](bench, replace(STANDARD["uv"], rows=given.rows)):
            bench.report(title, contenders)


if __name__ == "__main__":
    main()
