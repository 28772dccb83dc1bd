"""A summary of text columns: each one's number, UNIQUES, `missing`, `example` and `greatest`."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.values.rules import UNIQUES, WEIGHT


def describe_column(records: DataFrame, column: str, number: int) -> DataFrame:
    values = records.groupBy(column).agg(F.sum(WEIGHT).alias(WEIGHT))
    return values.agg(F.lit(number), *_summary(column))


def describe_cells(cells: DataFrame, number: str, value: str) -> DataFrame:
    """All columns from one shuffle, given a row for each cell. A column with no cells has no row."""
    values = cells.groupBy(number, value).agg(F.sum(WEIGHT).alias(WEIGHT))
    return values.groupBy(number).agg(*_summary(value))


def _summary(value: str) -> list[Column]:
    return [
        F.count(value).alias(UNIQUES),
        F.sum(F.when(F.col(value).isNull(), F.col(WEIGHT))).alias("missing"),
        F.min(value).alias("example"),
        F.max(value).alias("greatest"),
    ]
