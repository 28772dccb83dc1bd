"""A whole table of counts: by period and group, with metrics, totals and the largest groups, in order."""

from collections.abc import Sequence

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.transforms.count_distinct import Count, count_distinct
from uniques.transforms.grouping import Grouping
from uniques.transforms.metrics import count_metrics
from uniques.transforms.top import largest_groups
from uniques.values.rules import UNIQUES

ALL_GROUPS = "(all)"
_IS_GROUP = "is_group"


def count_groups(records: DataFrame, grouping: Grouping, count: Count = count_distinct) -> DataFrame:
    """Period, groups, UNIQUES, RECORDS and any metrics, sorted."""
    period, by = grouping.period, grouping.by

    def counts(*keys: str) -> DataFrame:
        if grouping.metrics:
            return count_metrics(records, keys, grouping.ids, grouping.metrics, count)
        return count(records, grouping.ids, keys)

    return in_order(counts(*period, *by), period, by, counts(*period) if grouping.totals else None, grouping.top)


def in_order(
    counts: DataFrame, period: Sequence[str], by: Sequence[str], totals: DataFrame | None = None, top: int | None = None
) -> DataFrame:
    """Sorted by period and groups; with `top`, only so many groups of each period, the largest first.

    `totals`, counted by period alone, come first in each period.
    """
    rows, order = arranged(counts, period, by, totals, top)
    return rows.orderBy(*order).drop(_IS_GROUP) if order else rows


def arranged(
    counts: DataFrame, period: Sequence[str], by: Sequence[str], totals: DataFrame | None, top: int | None
) -> tuple[DataFrame, list[Column]]:
    """The rows of `in_order`, and what to sort them by."""
    periods, groups = [F.asc(name) for name in period], [F.asc(name) for name in by]
    if top and by:
        counts, groups = largest_groups(counts, period, by, top), [F.desc(UNIQUES), *groups]
    if totals is None or not by:
        return counts, [*periods, *groups]
    all_groups = totals.withColumns({name: F.lit(ALL_GROUPS) for name in by}).withColumn(_IS_GROUP, F.lit(False))
    return counts.withColumn(_IS_GROUP, F.lit(True)).unionByName(all_groups), [*periods, F.asc(_IS_GROUP), *groups]
