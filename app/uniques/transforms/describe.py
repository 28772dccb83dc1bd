"""A summary of every column."""

from collections.abc import Sequence
from functools import reduce

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.values.rules import UNIQUES, WEIGHT

# Up to so many columns, an aggregate for each is twice as fast as one for all cells. Beyond, planning them costs more.
FEW_COLUMNS = 32


def describe_columns(records: DataFrame, columns: Sequence[str]) -> DataFrame:
    """For each text column: its `place`, UNIQUES, `missing`, `example` and `greatest`. It may have no row if empty."""
    if 0 < len(columns) <= FEW_COLUMNS:
        values = (records.groupBy(F.col(name).alias("value")).agg(_weight()) for name in columns)
        summaries = (each.agg(F.lit(place).alias("place"), *_summary()) for place, each in enumerate(values))
        return reduce(lambda above, below: above.union(below), summaries)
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
