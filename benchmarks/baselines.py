"""What a user would write instead: `python benchmarks/baselines.py pyspark|duckdb|polars|clickhouse JOB INPUT OUTPUT`.

All trust their input to be clean, and keep no accounts.
"""

import sys
from pathlib import Path
from typing import Any


def plain_session() -> Any:
    from pyspark.sql import SparkSession  # noqa: PLC0415 - each contender pays for its own imports only

    settings = {"spark.driver.memory": "4g", "spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1"}
    settings["spark.ui.showConsoleProgress"] = "false"
    return SparkSession.builder.master("local[*]").config(map=dict(settings)).getOrCreate()


def plain_pyspark(spark: Any, job: str, source: str, target: str) -> None:
    from pyspark.sql import functions as F  # noqa: PLC0415

    text = spark.read.text(source)
    records, cell = text.select(F.split("value", "," if job == "filter-count" else "\t").alias("cell")), F.col("cell")
    if job == "uv":
        visits = records.where(F.size(cell) >= 36).where(F.trim(cell[5]) != "")
        answer = visits.groupBy(cell[24].alias("city")).agg(F.count_distinct(cell[5]).alias("n")).orderBy("city")
    elif job == "product-kinds":
        provinces = records.where(F.size(cell) == 6).groupBy(F.trim(cell[4]).alias("province"))
        answer = provinces.agg(F.count_distinct(F.trim(cell[0])).alias("n")).orderBy("province")
    elif job == "user-count":
        users = text.select(F.regexp_extract("value", ' UserId="([^"]*)"', 1).alias("id")).where(F.col("id") != "")
        answer = users.agg(F.lit("Total:").alias("label"), F.count_distinct("id").alias("n"))
    elif job == "filter-count":
        citations = records.where(cell[0].rlike("^[0-9]*$"))
        answer = citations.groupBy(cell[1].cast("long").alias("cited")).count().orderBy("cited")
    else:
        answer = text.distinct().orderBy("value")
    answer.select(F.concat_ws("\t", *answer.columns)).write.text(target)


_QUERIES = {
    "uv": (86, "SELECT f25, count(DISTINCT f6) FROM records WHERE trim(f6) <> '' GROUP BY ALL ORDER BY 1"),
    "product-kinds": (6, "SELECT trim(f5), count(DISTINCT trim(f1)) FROM records GROUP BY ALL ORDER BY 1"),
    "user-count": (
        1,
        """SELECT 'Total:', count(DISTINCT nullif(regexp_extract(f1, ' UserId="([^"]*)"', 1), '')) FROM records""",
    ),
    "filter-count": (2, "SELECT CAST(f2 AS BIGINT), count(*) FROM records GROUP BY ALL ORDER BY 1"),
    "dedup": (1, "SELECT DISTINCT f1 FROM records ORDER BY 1"),
}


def duckdb(job: str, source: str, target: str) -> None:
    import duckdb as database  # noqa: PLC0415

    width, query = _QUERIES[job]
    is_csv = job == "filter-count"
    columns = {f"f{number + 1}": "VARCHAR" for number in range(width)}
    layout = {"sep": "," if is_csv else "\t", "header": is_csv, "quotechar": "", "escapechar": "", "columns": columns}
    connection: Any = database.connect()
    connection.read_csv(f"{source}/*", auto_detect=False, **layout).create_view("records")
    Path(target).mkdir()
    connection.sql(query).write_csv(f"{target}/part-0", sep="\t", header=False)


def polars(job: str, source: str, target: str) -> None:
    import polars as pl  # noqa: PLC0415

    is_csv = job == "filter-count"
    layout = {"separator": "," if is_csv else "\t", "has_header": is_csv, "quote_char": None, "infer_schema": False}
    records, cell = pl.scan_csv(f"{source}/*", **layout), pl.nth
    if job == "uv":
        answer = records.filter(cell(5).str.strip_chars() != "").select(key=cell(24), id=cell(5))
    elif job == "product-kinds":
        answer = records.select(key=cell(4).str.strip_chars(), id=cell(0).str.strip_chars())
    elif job == "user-count":
        answer = records.select(id=cell(0).str.extract(' UserId="([^"]+)"')).drop_nulls()
        answer = answer.select(key=pl.lit("Total:"), users=pl.col("id").n_unique())
    elif job == "filter-count":
        answer = records.group_by(key=cell(1).cast(pl.Int64)).len()
    else:
        answer = records.select(key=cell(0)).unique()
    answer = answer.group_by("key").agg(pl.col("id").n_unique()) if job in ("uv", "product-kinds") else answer
    Path(target).mkdir()
    answer.sort("key").sink_csv(f"{target}/part-0", separator="\t", include_header=False, quote_style="never")


def clickhouse(job: str, source: str, target: str) -> None:
    import chdb  # noqa: PLC0415

    width, query = _QUERIES[job]
    layout = "CSVWithNames" if job == "filter-count" else "TabSeparatedRaw" if width > 1 else "LineAsString"
    records = f"file('{source}/*', '{layout}', '{', '.join(f'f{number + 1} String' for number in range(width))}')"
    query = query.replace("records", records).replace("regexp_extract", "regexpExtract")
    Path(target).mkdir()
    chdb.query(
        f"{query} INTO OUTFILE '{target}/part-0' SETTINGS input_format_with_names_use_header = 0", "TabSeparatedRaw"
    )


if __name__ == "__main__":
    if sys.argv[1] == "pyspark":
        plain_pyspark(plain_session(), *sys.argv[2:])
    else:
        {"duckdb": duckdb, "polars": polars, "clickhouse": clickhouse}[sys.argv[1]](*sys.argv[2:])
