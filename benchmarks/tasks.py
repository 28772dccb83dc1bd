"""Everyday tasks on the orders: as `uniques` options, as SQL for DuckDB and plain PySpark, and as a chain for Polars.

`python benchmarks/tasks.py duckdb|polars|pyspark TASK FOLDER OUTPUT` runs one the way that a peer's user would.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Task:
    job: str
    options: dict[str, Any]
    format: str = "csv"
    sql: str | None = None
    # Takes Polars and its scan of the orders.
    chain: Callable[[Any, Any], Any] | None = None
    # If set, each tool spells the rows in its own way, so only lines are counted. Ours has so many more.
    header_lines: int | None = field(default=None, kw_only=True)


def _count(kind: str, options: dict[str, Any], key: str, column: Any, where: str = "true", keep: Any = None) -> Task:
    def chain(pl: Any, rows: Any) -> Any:
        groups = (rows.filter(keep(pl)) if keep else rows).group_by(key=column(pl))
        return groups.agg(pl.col("customer").n_unique(), pl.len()).sort("key")

    sql = f"SELECT {key}, count(DISTINCT customer), count(*) FROM orders WHERE {where} GROUP BY 1 ORDER BY 1"
    return Task("count", {"id": "customer", **options}, kind, sql, chain)


def _by_region(kind: str, where: str | None = None, keep: Any = None) -> Task:
    return _count(kind, {"by": "region", "where": where}, "region", lambda pl: pl.col("region"), where or "true", keep)


def _by_day(kind: str) -> Task:
    return _count(
        kind, {"time": "placed", "every": "day"}, "CAST(placed AS DATE)", lambda pl: pl.col("placed").dt.date()
    )


def _survivors(options: dict[str, Any], order: str, chain: Callable[[Any, Any], Any]) -> Task:
    numbered = f'SELECT *, row_number() OVER (PARTITION BY "order" ORDER BY {order}) AS nth FROM orders'
    sql = f"SELECT * FROM ({numbered}) WHERE nth = 1 ORDER BY line"
    return Task("dedup", {"key": "order", **options}, "csv", sql, chain, header_lines=1)


_COLUMNS = 'line "order" placed customer member device shop region item price remark'.split()
EVERYDAY = {
    **{f"region-{kind}": _by_region(kind) for kind in ("csv", "csv.gz", "jsonl", "parquet")},
    **{f"day-{kind}": _by_day(kind) for kind in ("csv", "parquet")},
    "item-csv": _count("csv", {"by": "item"}, "item", lambda pl: pl.col("item")),
    "where-csv": _by_region("csv", "price > 600.5", lambda pl: pl.col("price") > 600.5),
    "where-parquet": _by_region(
        "parquet", "placed >= '2025-06-20'", lambda pl: pl.col("placed") >= datetime(2025, 6, 20)
    ),
    "distinct-csv": Task(
        "distinct",
        {"id": "device"},
        sql="SELECT DISTINCT device FROM orders ORDER BY 1",
        chain=lambda _, rows: rows.select("device").unique().sort("device"),
    ),
    "key-csv": _survivors({}, "line", lambda _, rows: rows.unique("order", keep="first", maintain_order=True)),
    "latest-csv": _survivors(
        {"keep": "latest:placed"},
        "placed DESC",
        lambda _, rows: rows.sort("placed", maintain_order=True).unique("order", keep="last", maintain_order=True),
    ),
    "describe-csv": Task(
        "describe",
        {},
        sql=f"SELECT {', '.join(f'count(DISTINCT {column})' for column in _COLUMNS)} FROM orders",
        chain=lambda pl, rows: rows.select(pl.all().n_unique()),
        header_lines=len(_COLUMNS) - 1,
    ),
}
_SESSIONS = """
SELECT count(DISTINCT customer), count(*), sum(records), count_if(records = 1), sum(seconds) FROM (
    SELECT customer, count(*) AS records, max(moment) - min(moment) AS seconds FROM (
        SELECT customer, moment, sum(starts) OVER (PARTITION BY customer ORDER BY moment) AS session FROM (
            SELECT customer, moment,
                CASE WHEN moment - lag(moment) OVER (PARTITION BY customer ORDER BY moment) <= 1800 THEN 0 ELSE 1 END
                AS starts
            FROM (SELECT customer, CAST(epoch(placed) AS BIGINT) AS moment FROM orders)))
    GROUP BY customer, session)
"""
_REPORT = {"by": "s.province", "lookup": "s={folder}/shops.csv ON shop=id"}
OTHERS = {
    "report": Task(
        "count",
        {"id": "customer", **_REPORT, "measure": ["revenue=sum(price)", "each=revenue / uniques"]},
        sql="SELECT province, count(DISTINCT customer), count(*), sum(price), sum(price) / count(DISTINCT customer) "
        "FROM orders LEFT JOIN shops ON shop = id GROUP BY 1 ORDER BY 1",
        header_lines=0,
    ),
    "metrics": Task(
        "count", {"id": "customer", "by": "region", "metric": ["items=item", "dear=customer WHERE price > 800"]}
    ),
    "sessions": Task("sessions", {"id": "customer", "time": "placed"}, sql=_SESSIONS),
    "anonymous": Task("count", {"id": "member", "anonymous": "device", "by": "region"}),
    # Two lines in five come in pairs, which join the orders into groups of up to some hundreds.
    "or-key": Task("dedup", {"key": "order", "or_key": "pair", "column": "pair=if(line % 5 < 2, line DIV 5, NULL)"}),
    "within": Task("dedup", {"key": "customer", "time": "placed", "within": "5m"}),
    "frequency": Task("frequency", {"id": "customer"}),
    "check": Task("check", {"key": "line"}),
    "funnel": Task("funnel", {"id": "customer", "time": "placed", "step": ["price < 300", "price > 600"]}),
    "compare": Task("compare", {"id": "customer"}),
}
TASKS = EVERYDAY | OTHERS


def in_duckdb(task: Task, folder: Path, target: Path) -> None:
    import duckdb  # noqa: PLC0415 - each contender pays for its own imports only

    database = duckdb.connect()
    database.sql(f"CREATE VIEW orders AS FROM '{folder / task.format}/orders.{task.format}'")
    if " shops " in str(task.sql):
        database.sql(f"CREATE VIEW shops AS FROM '{folder}/shops.csv'")
    target.mkdir()
    database.sql(str(task.sql)).write_csv(f"{target}/part-0", sep="\t", header=False)


def in_polars(task: Task, folder: Path, target: Path) -> None:
    import polars as pl  # noqa: PLC0415

    scans = {"jsonl": pl.scan_ndjson, "parquet": pl.scan_parquet}
    scan = scans.get(task.format, lambda path: pl.scan_csv(path, try_parse_dates=True))
    assert task.chain
    target.mkdir()
    rows = task.chain(pl, scan(f"{folder / task.format}/orders.{task.format}"))
    rows.sink_csv(target / "part-0", separator="\t", include_header=False)


def in_pyspark(spark: Any, task: Task, folder: Path, target: Path) -> None:
    """With the columns' types given, since Spark would otherwise read the file twice."""
    from pyspark.sql import functions as F  # noqa: PLC0415

    types = dict.fromkeys(_COLUMNS, "string") | {"line": "long", "placed": "timestamp", "price": "decimal(9,2)"}
    schema = ", ".join(f"{name} {kind}" for name, kind in types.items()).replace('"', "`")
    reader, source = spark.read.options(header=True, escape='"'), str(folder / task.format)
    read = {"parquet": reader.parquet, "jsonl": lambda path: reader.json(path, schema)}
    read.get(task.format, lambda path: reader.csv(path, schema))(source).createOrReplaceTempView("orders")
    spark.read.csv(str(folder / "shops.csv"), "id string, province string", header=True).createOrReplaceTempView(
        "shops"
    )
    answer = spark.sql(str(task.sql).replace('"', "`").replace("epoch(", "unix_timestamp("))
    answer = answer.toDF(*(f"c{place}" for place in range(len(answer.columns))))
    answer.select(F.concat_ws("\t", *answer.columns)).write.text(str(target))


if __name__ == "__main__":
    peer, name, *paths = sys.argv[1:]
    if peer == "pyspark":
        from baselines import plain_session

        in_pyspark(plain_session(), TASKS[name], *map(Path, paths))
    else:
        {"duckdb": in_duckdb, "polars": in_polars}[peer](TASKS[name], *map(Path, paths))
