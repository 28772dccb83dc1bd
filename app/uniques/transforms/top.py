"""The first groups of each period."""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

# Spark sets memory aside for a whole `limit`, however few rows there are.
_MAX_LIMIT = 100_000
_RANK = "_uniques_rank"


def first_groups(counts: DataFrame, period: Sequence[str], order: Sequence[Column], top: int) -> DataFrame:
    """In each period, the `top` rows that come first in this order, which must leave no ties."""
    if not period and top <= _MAX_LIMIT:
        return counts.orderBy(*order).limit(top)
    rank = F.row_number().over(Window.partitionBy(*period).orderBy(*order))
    return counts.withColumn(_RANK, rank).where(F.col(_RANK) <= top).drop(_RANK)
