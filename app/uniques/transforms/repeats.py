"""How often keys and ids occur."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.transforms.grouping import Grouping
from uniques.transforms.groups import arranged
from uniques.values.rules import RECORDS, TIMES, UNIQUES, WEIGHT


def faulty_keys(records: DataFrame, key: Sequence[str]) -> DataFrame:
    """Each key that several records have, and the missing key if any record has it, with their RECORDS."""
    counts = records.groupBy(*key).agg(F.sum(WEIGHT).alias(RECORDS))
    return counts.where((F.col(RECORDS) > 1) | ~_has_any(key))


def most_first(keys: DataFrame, key: Sequence[str]) -> DataFrame:
    return keys.orderBy(F.desc(RECORDS), *key)


def frequencies(records: DataFrame, grouping: Grouping, of: Sequence[str] = ()) -> DataFrame:
    """Period, groups, TIMES and UNIQUES, sorted: how many ids have so many records, or different values of `of`."""
    period, by, ids = grouping.period, grouping.by, grouping.ids

    def counts(*keys: str) -> DataFrame:
        if of:
            values = records.select(*keys, *ids, *of).distinct()
            each = values.groupBy(*keys, *ids).agg(F.count(F.when(_has_any(of), 1)).alias(TIMES))
        else:
            each = records.groupBy(*keys, *ids).agg(F.sum(WEIGHT).alias(TIMES))
        return each.groupBy(*keys, TIMES).agg(F.count(F.lit(1)).alias(UNIQUES))

    rows, order = arranged(counts(*period, *by), period, by, counts(*period) if grouping.totals else None, None)
    return rows.orderBy(*order, TIMES).select(*period, *by, TIMES, UNIQUES)


def _has_any(columns: Sequence[str]) -> Column:
    return reduce(or_, (F.col(name).isNotNull() for name in columns))
