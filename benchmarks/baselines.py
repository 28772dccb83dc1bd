"""What a user would write instead: `python benchmarks/baselines.py pyspark|duckdb JOB INPUT OUTPUT`.

Both trust their input to be clean, and keep no accounts.
"""

import sys
from pathlib import Path
from typing import Any


def plain_session() -> Any:
    from pyspark.sql import SparkSession  # noqa: PLC0415 - each contender pays for its own imports only

    settings = {"spark.driver.memory": "4g", "spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1"}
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


if __name__ == "__main__":
    if sys.argv[1] == "duckdb":
        duckdb(*sys.argv[2:])
    else:
        plain_pyspark(plain_session(), *sys.argv[2:])
