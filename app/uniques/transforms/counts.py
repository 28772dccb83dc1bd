"""Distinct counts over keys that are already clean."""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

UNIQUES, RECORDS, PERIOD = "uniques", "records", "period"
ALL_GROUPS = "(all)"
# The relative standard error of an estimate. Spark's sketch grows fourfold each time that this is halved.
APPROX_ERROR = 0.02
_IS_GROUP = "is_group"


def count_groups(
    records: DataFrame, ids: Sequence[str], keys: Sequence[str], weight: Column, approx: bool = False
) -> DataFrame:
    """One row for each value of the keys, with UNIQUES and RECORDS; one row in all if there are no keys."""
    # A struct, because count_distinct(a, b) drops rows in which either is null.
    identity = F.col(ids[0]) if len(ids) == 1 else F.struct(*ids)
    if approx:
        # As text, because the hash of a struct does not tell ("a", null) from (null, "a").
        uniques = F.approx_count_distinct(identity if len(ids) == 1 else F.to_json(identity), APPROX_ERROR)
    else:
        uniques = F.count_distinct(identity)
    return records.groupBy(*keys).agg(uniques.alias(UNIQUES), F.coalesce(F.sum(weight), F.lit(0)).alias(RECORDS))


def in_order(counts: DataFrame, period: Sequence[str], by: Sequence[str], totals: DataFrame | None = None) -> DataFrame:
    """Sorted by period and groups. `totals`, counted by period alone, come first in each period."""
    if totals is None or not by:
        return counts.orderBy(*period, *by) if period or by else counts
    all_groups = totals.withColumns({name: F.lit(ALL_GROUPS) for name in by}).withColumn(_IS_GROUP, F.lit(False))
    both = counts.withColumn(_IS_GROUP, F.lit(True)).unionByName(all_groups)
    return both.orderBy(*period, _IS_GROUP, *by).drop(_IS_GROUP)


def count_rows(records: DataFrame, keys: Sequence[str], weight: Column) -> DataFrame:
    return records.groupBy(*keys).agg(F.sum(weight).alias(RECORDS))
