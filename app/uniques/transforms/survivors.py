"""Which record of each key survives."""

from collections.abc import Sequence
from functools import reduce
from operator import and_

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

SURVIVES = "survives"


def all_missing(columns: Sequence[str]) -> Column:
    return reduce(and_, (F.col(name).isNull() for name in columns))


def by_rank(records: DataFrame, rank: str) -> tuple[DataFrame, list[Column]]:
    """How to compare a column of `values.ranks`: as instants if every value reads as a time, and else as numbers."""
    time, number = F.col(rank)["time"], F.col(rank)["number"]
    has_times, has_numbers = F.col("_uniques_has_times"), F.col("_uniques_has_numbers")
    kinds = records.agg(
        F.max((time.isNotNull() & number.isNull()).cast("int")).cast("boolean").alias("_uniques_has_times"),
        F.max((time.isNull() & number.isNotNull()).cast("int")).cast("boolean").alias("_uniques_has_numbers"),
    )
    mixed = F.raise_error("uniques.errors.DataError: the column for latest holds both times and numbers that are none.")
    as_time = F.when(has_times & has_numbers, mixed.cast("long")).when(~has_numbers, time)
    # A decimal is exact for long numbers, which a double is not; the double tells finer fractions apart.
    as_number = [F.when(has_numbers, number).cast(kind) for kind in ("decimal(38,12)", "double")]
    return records.crossJoin(F.broadcast(kinds)), [as_time, *as_number]


def mark_survivors(
    records: DataFrame, key: Sequence[str], place: str, keep_last: bool = False, latest: Sequence[Column] = ()
) -> DataFrame:
    """Adds SURVIVES. The greatest `latest` wins, a missing one loses, and `place`, the input order, breaks ties."""
    # Each record with a missing key is a key of its own: all survive, and they do not crowd into one task.
    own_key = F.when(all_missing(key), F.col(place))
    preference = [*(value.desc_nulls_last() for value in latest), F.desc(place) if keep_last else F.asc(place)]
    return records.withColumn(
        SURVIVES, F.row_number().over(Window.partitionBy(*key, own_key).orderBy(*preference)) == 1
    )
