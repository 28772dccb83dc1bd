"""Each value once: on a DataFrame, and on an RDD."""

from collections.abc import Hashable, Sequence
from typing import TypeVar

from pyspark import RDD
from pyspark.sql import DataFrame

from uniques.transforms.tuples import as_frame, tuples

V = TypeVar("V", bound=Hashable)


def distinct_rows(records: DataFrame, columns: Sequence[str], api: str = "dataframe") -> DataFrame:
    """The distinct values of the columns, sorted."""
    values = records.select(*columns)
    once = as_frame(distinct(tuples(values, *columns)), values) if api == "rdd" else values.distinct()
    return once.orderBy(*columns)


def distinct(values: "RDD[V]") -> "RDD[V]":
    """Each value once."""
    return values.distinct()
