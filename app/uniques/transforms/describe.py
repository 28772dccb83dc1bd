"""A summary of text columns: UNIQUES, `missing`, `example` and `greatest`, after the column's `place` among them."""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.values.rules import UNIQUES, WEIGHT


def describe_column(records: DataFrame, column: str, place: int) -> DataFrame:
    values = records.groupBy(F.col(column).alias("value")).agg(_weight())
    return values.agg(F.lit(place).alias("place"), *_summary())


def describe_columns(records: DataFrame, columns: Sequence[str]) -> DataFrame:
    """All at once, from one shuffle. With no records there is no row."""
    cells = records.selectExpr(
        f"posexplode(CAST(array({', '.join(columns)}) AS ARRAY<STRING>)) AS (place, value)", WEIGHT
    )
    return cells.groupBy("place", "value").agg(_weight()).groupBy("place").agg(*_summary())


def _weight() -> Column:
    return F.sum(WEIGHT).alias(WEIGHT)


def _summary() -> list[Column]:
    return [
        F.count("value").alias(UNIQUES),
        F.sum(F.when(F.col("value").isNull(), F.col(WEIGHT))).alias("missing"),
        F.min("value").alias("example"),
        F.max("value").alias("greatest"),
    ]
