"""Filter, then count the records of each group: on a DataFrame, and on an RDD."""

from collections.abc import Callable, Hashable, Sequence
from operator import add
from typing import TypeVar

from pyspark import RDD
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.transforms.tuples import counts_as_frame, tuples
from uniques.values.rules import RECORDS, WEIGHT

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


def count_records(records: DataFrame, by: Sequence[str], keep: str = "true", api: str = "dataframe") -> DataFrame:
    """The groups and their RECORDS, sorted, of the rows for which the SQL condition `keep` holds."""
    if api == "rdd":
        rows = tuples(records, F.expr(keep), WEIGHT, *by)
        counts = filter_then_count(rows, keep=lambda row: row[0], key=lambda row: row[2:], weight=lambda row: row[1])
        return counts_as_frame(counts, records.select(*by), RECORDS).orderBy(*by)
    return records.where(keep).groupBy(*by).agg(F.sum(WEIGHT).alias(RECORDS)).orderBy(*by)


def filter_then_count(
    records: "RDD[T]",
    keep: Callable[[T], bool],
    key: Callable[[T], K],
    weight: Callable[[T], int] = lambda _: 1,
) -> "RDD[tuple[K, int]]":
    """For each key, the number of records that pass `keep`. A record counts `weight` times."""
    return records.filter(keep).map(lambda record: (key(record), weight(record))).reduceByKey(add)
