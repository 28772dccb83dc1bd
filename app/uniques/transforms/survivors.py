"""Which record of each key survives."""

from collections.abc import Sequence
from functools import reduce
from operator import and_

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from uniques.transforms.segments import marked_among

SURVIVES = "_uniques_survives"
_ORDER, _IS_KNOWN = "_uniques_order", "_uniques_is_known"


def mark_survivors(
    records: DataFrame,
    key: Sequence[str],
    place: str,
    keep_last: bool = False,
    rank: str | None = None,
    known: DataFrame | None = None,
) -> DataFrame:
    """Adds SURVIVES. The greatest `rank` wins, a missing one loses, and `place`, the input order, breaks ties.

    A key that is among the `known` has no survivor.
    """
    records, latest = _by_rank(records, rank) if rank else (records, [])
    # Each record with a missing key is a key of its own: all survive, and they do not crowd into one task.
    own_key = F.when(reduce(and_, (F.col(name).isNull() for name in key)), F.col(place))
    preference = [*(value.desc_nulls_last() for value in latest), F.desc(place) if keep_last else F.asc(place)]
    survives = F.row_number().over(Window.partitionBy(*key, own_key).orderBy(*preference)) == 1
    marked = records.withColumn(SURVIVES, survives)
    if known is None:
        return marked
    return marked_among(marked, known, _IS_KNOWN).withColumn(SURVIVES, F.col(SURVIVES) & ~F.col(_IS_KNOWN))


def either_side(marked: DataFrame, survives: bool, shown: Sequence[str | Column], order: Sequence[str]) -> DataFrame:
    """The shown columns of the survivors, or of the others, sorted by other columns."""
    sorting = {f"{_ORDER}{index}": F.col(name) for index, name in enumerate(order)}
    side = marked.where(F.col(SURVIVES) == survives).select(*shown, *(c.alias(name) for name, c in sorting.items()))
    return side.orderBy(*sorting).drop(*sorting)


def _by_rank(records: DataFrame, rank: str) -> tuple[DataFrame, list[Column]]:
    """How to compare a column of `values.ranks`: as instants if every value reads as a time, and else as numbers."""
    time, number = F.col(rank)["time"], F.col(rank)["number"]
    has_times, has_numbers = F.col("_uniques_has_times"), F.col("_uniques_has_numbers")
    kinds = records.agg(
        F.max((time.isNotNull() & number.isNull()).cast("int")).cast("boolean").alias("_uniques_has_times"),
        F.max((time.isNull() & number.isNotNull()).cast("int")).cast("boolean").alias("_uniques_has_numbers"),
    )
    mixed = F.raise_error("uniques.errors.DataError: the column for latest holds both times and numbers that are none.")
    as_time = F.when(has_times & has_numbers, mixed.cast("long")).when(~has_numbers, time)
    # A double has the range, and a decimal tells long numbers apart that are one double.
    as_number = [
        F.when(has_numbers, F.expr(f"try_cast({rank}.number AS {kind})")) for kind in ("double", "decimal(38,12)")
    ]
    return records.crossJoin(F.broadcast(kinds)), [as_time, *as_number]
