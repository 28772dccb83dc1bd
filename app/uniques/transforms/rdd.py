"""The classic patterns for people who hold RDDs. Values are compared as they are: trim them first."""

from collections.abc import Callable, Hashable
from operator import add
from typing import TypeVar

from pyspark import RDD

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
V = TypeVar("V", bound=Hashable)


def distinct(values: "RDD[V]") -> "RDD[V]":
    """Each value once."""
    return values.distinct()


def count_distinct_by_key(pairs: "RDD[tuple[K, V]]") -> "RDD[tuple[K, int]]":
    """For each key, its number of distinct values. No set is built for a key, so a huge one costs no memory."""
    return pairs.distinct().map(lambda pair: (pair[0], 1)).reduceByKey(add)


def filter_then_count(
    records: "RDD[T]",
    keep: Callable[[T], bool],
    key: Callable[[T], K],
    weight: Callable[[T], int] = lambda _: 1,
) -> "RDD[tuple[K, int]]":
    """For each key, the number of records that pass `keep`. A record counts `weight` times."""
    return records.filter(keep).map(lambda record: (key(record), weight(record))).reduceByKey(add)
