"""A whole table of counts: by period and group, with metrics, aggregates and totals; and the order of its rows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.transforms.count_distinct import Count, count_distinct
from uniques.transforms.elements import recounted
from uniques.transforms.grouping import Grouping
from uniques.transforms.measures import with_aggregates
from uniques.transforms.metrics import count_metrics
from uniques.transforms.top import first_groups
from uniques.values.rules import RECORD_ID, UNIQUES

if TYPE_CHECKING:
    from uniques.sql.measures import Aggregate

ALL_GROUPS = "(all)"
_IS_GROUP = "is_group"


def count_groups(
    records: DataFrame,
    grouping: Grouping,
    count: Count = count_distinct,
    aggregates: Sequence["Aggregate"] = (),
) -> tuple[DataFrame, DataFrame | None]:
    """Period, groups, UNIQUES, RECORDS, any metrics and any aggregates; and the same by period alone, for totals."""
    period, by, ids = grouping.period, grouping.by, grouping.ids

    def counts(records: DataFrame, *keys: str) -> DataFrame:
        if not grouping.metrics:
            counted = count(records, ids, keys)
        else:
            counted = count_metrics(records, keys, ids, grouping.metrics, count)
            # A measure is of the records that RECORDS counts, so a metric cannot change it.
            records = records.dropna("all", subset=list(ids))
        if RECORD_ID in records.columns:
            return recounted(counted, records, keys, aggregates, grouping.of_elements)
        return with_aggregates(counted, records, keys, aggregates) if aggregates else counted

    return counts(records, *period, *by), counts(records, *period) if grouping.totals and by else None


def arranged(
    counts: DataFrame,
    period: Sequence[str],
    by: Sequence[str],
    totals: DataFrame | None,
    top: int | None,
    order: Sequence[Column] = (),
) -> tuple[DataFrame, list[Column]]:
    """The rows of a table, and what to sort them by: the period, then `order`, and last the groups.

    `totals`, counted by period alone, come first in each period. With `top`, only so many groups follow them; and if
    there is no `order`, those with the most UNIQUES.
    """
    periods = [F.asc(name) for name in period]
    groups = [*(order or ([F.desc(UNIQUES)] if top else [])), *map(F.asc, by)] if by else []
    if top and by:
        counts = first_groups(counts, period, groups, top)
    if totals is None or not by:
        return counts, [*periods, *groups]
    all_groups = as_all_groups(totals, by).withColumn(_IS_GROUP, F.lit(False))
    rows = counts.withColumn(_IS_GROUP, F.lit(True)).unionByName(all_groups, allowMissingColumns=True)
    return rows, [*periods, F.asc(_IS_GROUP), *groups]


def as_all_groups(totals: DataFrame, by: Sequence[str]) -> DataFrame:
    return totals.withColumns({name: F.lit(ALL_GROUPS) for name in by}) if by else totals
