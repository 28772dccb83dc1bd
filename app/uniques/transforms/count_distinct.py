"""Distinct ids for each group: on a DataFrame, and on an RDD."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from operator import add
from typing import TypeVar

from pyspark import RDD
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.transforms.metrics import Metric, count_metrics
from uniques.transforms.top import largest_groups
from uniques.transforms.tuples import counts_as_frame, tuples
from uniques.values.rules import RECORDS, UNIQUES, WEIGHT

K = TypeVar("K", bound=Hashable)
V = TypeVar("V", bound=Hashable)
ALL_GROUPS = "(all)"
_IS_GROUP = "is_group"


@dataclass(frozen=True)
class Grouping:
    """The columns that make an id, a period (one or none) and a group."""

    ids: Sequence[str]
    period: Sequence[str] = ()
    by: Sequence[str] = ()
    # Start each period with a row for all groups together.
    totals: bool = False
    # Keep only so many groups of each period, the largest first.
    top: int | None = None
    # More counts for the same groups. With these, a record may lack the id.
    metrics: Sequence[Metric] = ()


def count_distinct(
    records: DataFrame, grouping: Grouping, api: str = "dataframe", estimate: Callable[[Column], Column] | None = None
) -> DataFrame:
    """Period, groups, UNIQUES, RECORDS and any metrics, sorted. `estimate` takes the place of the exact count."""
    period, by = grouping.period, grouping.by

    def count_ids(rows: DataFrame, ids: Sequence[str], keys: Sequence[str]) -> DataFrame:
        if api == "rdd":
            pairs = tuples(rows, *keys, *ids).map(lambda row: (row[: len(keys)], row[len(keys) :]))
            return counts_as_frame(count_distinct_by_key(pairs), rows.select(*keys), UNIQUES)
        # A struct, because count_distinct(a, b) drops rows in which either is null.
        identity = F.struct(*ids) if ids[1:] else F.col(ids[0])
        # A sketch gets text, because the hash of a struct does not tell ("a", null) from (null, "a").
        uniques = estimate(F.to_json(identity) if ids[1:] else identity) if estimate else F.count_distinct(identity)
        return rows.groupBy(*keys).agg(uniques.alias(UNIQUES), F.coalesce(F.sum(WEIGHT), F.lit(0)).alias(RECORDS))

    def count(*keys: str) -> DataFrame:
        if not grouping.metrics:
            return count_ids(records, grouping.ids, keys)
        one_by_one = count_ids if api == "rdd" or estimate else None
        return count_metrics(records, keys, grouping.ids, grouping.metrics, one_by_one)

    return in_order(count(*period, *by), period, by, count(*period) if grouping.totals else None, grouping.top)


def count_distinct_by_key(pairs: "RDD[tuple[K, V]]") -> "RDD[tuple[K, int]]":
    """For each key, its number of distinct values. No set is built for a key, so a huge one costs no memory."""
    return pairs.distinct().map(lambda pair: (pair[0], 1)).reduceByKey(add)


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
