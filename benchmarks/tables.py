"""`count` on Parquet, on Delta and by a computed column, in one warm session.

Only plain PySpark reads the Delta table through the connector.
"""

import argparse
import shutil
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from deltalake import convert_to_deltalake
from deltalake.schema import Field, Schema
from measure import Contender, compare
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from workloads import STANDARD_ROWS, Workload

import uniques
from uniques.engines.spark.connectors import connector_settings

_DAYS, _CITIES = 10, 300


def visits(cache: Path, rows: int) -> dict[str, Path]:
    """The same files as a folder of ten days and as a Delta table. Each visitor comes five times on average."""
    parquet, delta = cache / f"parquet-{rows}", cache / f"delta-{rows}"
    if not (delta / "_delta_log").exists():
        rng = np.random.default_rng(7)
        for day in range(1, _DAYS + 1):
            visitor = rng.integers(rows // 5, size=rows // _DAYS)
            columns = {
                "user": _text("visitor-", visitor * 2654435761 % 2**40),
                "city": _text("城市", visitor % _CITIES),
                "page": _text("/goods/", rng.integers(100_000, size=len(visitor))),
                "price": rng.random(len(visitor)),
            }
            (folder := parquet / f"dt=2025-03-{day:02}").mkdir(parents=True, exist_ok=True)
            pq.write_table(pa.table(columns), folder / "part-0.parquet")
        shutil.copytree(parquet, delta, dirs_exist_ok=True)
        convert_to_deltalake(delta, partition_by=Schema([Field("dt", "string")]), partition_strategy="hive")
    return {"parquet": parquet, "delta": delta}


def _text(prefix: str, numbers: Any) -> pa.Array:
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")


def ours(spark: SparkSession, source: Path, target: Path, **options: Any) -> None:
    uniques.run("count", source, spark=spark, output=target, **options).frame.unpersist()


def plain(spark: SparkSession, kind: str, source: Path, target: Path) -> None:
    rows = spark.read.format(kind).load(str(source))
    counts = rows.groupBy("city").agg(F.count_distinct("user").alias("n"), F.count("*").alias("all")).orderBy("city")
    counts.select(F.concat_ws("\t", *counts.columns)).write.text(str(target))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000_000, help="of the tables; the track logs have a fifth")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cache", type=Path, default=Path(".cache/workloads"))
    given = parser.parse_args()
    cache = given.cache.absolute()
    settings = {"spark.driver.memory": "4g", "spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1"}
    spark = SparkSession.builder.config(map=settings | connector_settings(frozenset({"delta"}), {})).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")

    def pairs(rows: int) -> dict[str, dict[str, Contender]]:
        found = {
            kind: {
                "plain PySpark": Contender(partial(plain, spark, kind, source), source),
                "uniques.run": Contender(partial(ours, spark, source, id="user", by="city"), source),
            }
            for kind, source in visits(cache, rows).items()
        }
        logs = Workload("track", STANDARD_ROWS["track"] * rows // 20_000_000).folder(cache)
        count = partial(ours, spark, logs, format="track-log", id="guid")
        found["track logs"] = {
            "--by cityId": Contender(partial(count, by="cityId"), logs),
            "--by a --column": Contender(partial(count, by="city", column="city=lower(cityId)"), logs),
        }
        return found

    for contenders in pairs(given.rows // 10).values():
        compare(contenders, 1)
    for title, contenders in pairs(given.rows).items():
        figures = compare(contenders, given.rounds)
        first = next(iter(figures.values())).seconds
        print(f"\n{title} (median of {given.rounds})")
        for name, found in figures.items():
            print(f"  {name:24}{found.seconds:7.1f} s{found.seconds / first:7.2f} x", flush=True)


if __name__ == "__main__":
    main()
