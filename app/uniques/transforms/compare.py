"""Which ids two sets of records share. A union and an aggregate, since not every engine can spill a join."""

from collections.abc import Sequence

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.values.rules import SIDE, UNIQUES

BOTH, ONLY_A, ONLY_B = "both", "only_a", "only_b"


def sides(a: DataFrame, b: DataFrame, ids: Sequence[str]) -> DataFrame:
    """Each id once, with its SIDE."""
    marked = a.select(*ids, F.lit(1).alias(SIDE)).union(b.select(*ids, F.lit(2).alias(SIDE)))
    side = F.when(F.col(SIDE) == 1, ONLY_A).when(F.col(SIDE) == 2, ONLY_B).otherwise(BOTH)
    return marked.groupBy(*ids).agg(F.bit_or(SIDE).alias(SIDE)).select(side.alias(SIDE), *ids)


def count_sides(a: DataFrame, b: DataFrame, ids: Sequence[str]) -> DataFrame:
    """SIDE and UNIQUES, in three rows."""
    found = sides(a, b, ids).select(SIDE, F.lit(1).alias(UNIQUES))
    every = a.sparkSession.range(1).select(F.explode(F.array(*map(F.lit, (BOTH, ONLY_A, ONLY_B)))), F.lit(0))
    return found.union(every).groupBy(SIDE).agg(F.sum(UNIQUES).alias(UNIQUES)).orderBy(SIDE)


def on_one_side(a: DataFrame, b: DataFrame, ids: Sequence[str]) -> DataFrame:
    """SIDE and the id, for each id that only one of the two has, sorted."""
    return sides(a, b, ids).where(F.col(SIDE) != BOTH).orderBy(SIDE, *ids)
