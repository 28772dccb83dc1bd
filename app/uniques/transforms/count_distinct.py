"""Distinct ids for each group: on a DataFrame, and on an RDD."""

from collections.abc import Callable, Hashable, Sequence
from operator import add
from typing import TypeVar

from pyspark import RDD
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.transforms.tuples import counts_as_frame, tuples
from uniques.values.rules import RECORDS, UNIQUES, WEIGHT

K = TypeVar("K", bound=Hashable)
V = TypeVar("V", bound=Hashable)
# From records, the columns of their id and those of their group, to the groups with their UNIQUES.
Count = Callable[[DataFrame, Sequence[str], Sequence[str]], DataFrame]


def count_distinct(records: DataFrame, ids: Sequence[str], by: Sequence[str]) -> DataFrame:
    """The groups, with UNIQUES and RECORDS."""
    return records.groupBy(*by).agg(F.count_distinct(_identity(ids)).alias(UNIQUES), _records())


def count_distinct_by_key(pairs: "RDD[tuple[K, V]]") -> "RDD[tuple[K, int]]":
    """For each key, its number of distinct values. No set is built for a key, so a huge one costs no memory."""
    return pairs.distinct().map(lambda pair: (pair[0], 1)).reduceByKey(add)


def count_distinct_on_rdd(records: DataFrame, ids: Sequence[str], by: Sequence[str]) -> DataFrame:
    """As `count_distinct`, through `count_distinct_by_key`, and without RECORDS."""
    pairs = tuples(records, *by, *ids).map(lambda row: (row[: len(by)], row[len(by) :]))
    return counts_as_frame(count_distinct_by_key(pairs), records.select(*by), UNIQUES)


def estimate_distinct(
    records: DataFrame, ids: Sequence[str], by: Sequence[str], sketch: Callable[[Column], Column]
) -> DataFrame:
    """As `count_distinct`, with an aggregate that estimates."""
    # As text, because the hash of a struct does not tell ("a", null) from (null, "a").
    identity = F.to_json(_identity(ids)) if ids[1:] else _identity(ids)
    return records.groupBy(*by).agg(sketch(identity).alias(UNIQUES), _records())


def _identity(ids: Sequence[str]) -> Column:
    """A struct, because count_distinct(a, b) drops the rows in which either is null."""
    return F.struct(*ids) if ids[1:] else F.col(ids[0])


def _records() -> Column:
    return F.coalesce(F.sum(WEIGHT), F.lit(0)).alias(RECORDS)
