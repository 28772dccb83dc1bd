"""From a DataFrame to tuples and back."""

from typing import Any

from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F


def tuples(records: DataFrame, *columns: str | Column) -> Any:
    return records.select(*columns).rdd.map(tuple)


def as_frame(rows: Any, like: DataFrame) -> DataFrame:
    return like.sparkSession.createDataFrame(rows, like.schema, verifySchema=False)


def counts_as_frame(counts: Any, keys: DataFrame, name: str) -> DataFrame:
    """From pairs of a key's tuple and its count."""
    frame = as_frame(counts.map(lambda pair: (*pair[0], pair[1])), keys.withColumn(name, F.lit(0).cast("long")))
    # A count of nothing is 0, not no row.
    return frame if keys.columns else frame.agg(F.coalesce(F.sum(name), F.lit(0)).alias(name))


def in_given_order(spark: SparkSession, rows: list[Any], schema: str) -> DataFrame:
    frame = spark.createDataFrame([(place, *row) for place, row in enumerate(rows)], f"place long, {schema}")
    return frame.coalesce(1).orderBy("place").drop("place")
