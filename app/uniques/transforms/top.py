"""The largest groups."""

from collections.abc import Sequence

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from uniques.values.rules import UNIQUES

# Spark sets memory aside for a whole `limit`, however few rows there are.
_MAX_LIMIT = 100_000
_RANK = "_uniques_rank"


def largest_groups(counts: DataFrame, period: Sequence[str], by: Sequence[str], top: int) -> DataFrame:
    """In each period, the `top` rows with the most UNIQUES. Of equal ones, the first by their groups are kept."""
    largest_first = [F.desc(UNIQUES), *map(F.asc, by)]
    if not period and top <= _MAX_LIMIT:
        return counts.orderBy(*largest_first).limit(top)
    rank = F.row_number().over(Window.partitionBy(*period).orderBy(*largest_first))
    return counts.withColumn(_RANK, rank).where(F.col(_RANK) <= top).drop(_RANK)
