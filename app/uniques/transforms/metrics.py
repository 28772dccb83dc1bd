"""Several distinct counts side by side.

With several `count_distinct` in one aggregate, Spark copies each row once for each of them, with room for the columns
of all. So each set of columns is counted on its own, and only the results are put together.
"""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.transforms.count_distinct import Count, count_distinct
from uniques.transforms.grouping import Metric
from uniques.values.rules import RECORDS, UNIQUES, WEIGHT


def count_metrics(
    records: DataFrame, keys: Sequence[str], ids: Sequence[str], metrics: Sequence[Metric], count: Count
) -> DataFrame:
    """The keys, UNIQUES and RECORDS of the records that have `ids`, and each metric."""
    every = [Metric(UNIQUES, tuple(ids)), *metrics]
    if count is not count_distinct:
        parts = [count(records.where(each.is_served), each.ids, keys) for each in every]
        parts[1:] = [
            part.select(*keys, F.col(UNIQUES).alias(m.name)) for m, part in zip(metrics, parts[1:], strict=True)
        ]
    else:
        id_sets = dict.fromkeys(each.ids for each in every)
        parts = [_count_alike(records, keys, [each for each in every if each.ids == alike]) for alike in id_sets]
    # The RDD form counts no RECORDS.
    counts = [UNIQUES, *([RECORDS] if RECORDS in parts[0].columns else []), *(metric.name for metric in metrics)]
    zero = F.lit(0).cast("long")
    filled = (part.select(*keys, *(n if n in part.columns else zero.alias(n) for n in counts)) for part in parts)
    return reduce(lambda above, below: above.union(below), filled).groupBy(*keys).agg(*map(_sum, counts))


def _count_alike(records: DataFrame, keys: Sequence[str], metrics: Sequence[Metric]) -> DataFrame:
    """Metrics of the same columns share one shuffle, which leaves a row for each value with a mark for each metric."""
    served = {each.name: F.expr(each.is_served) for each in metrics}
    marks = {name: F.max(holds.cast("int")) for name, holds in served.items()}
    if UNIQUES in marks:
        marks[RECORDS] = F.sum(WEIGHT)
    values = records.where(reduce(or_, served.values())).groupBy(*keys, *metrics[0].ids)
    return values.agg(*(mark.alias(name) for name, mark in marks.items())).groupBy(*keys).agg(*map(_sum, marks))


def _sum(name: str) -> Column:
    return F.coalesce(F.sum(name), F.lit(0)).alias(name)
