"""Which record of each key survives. `place` is a number that grows in input order, and breaks ties."""

from collections.abc import Sequence
from functools import reduce
from operator import and_

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from uniques.transforms.segments import not_among

SURVIVES = "_uniques_survives"
_BEST, _WORD, _BITS = "_uniques_best", "_uniques_word", "_uniques_bits"


def surviving_places(
    records: DataFrame,
    key: Sequence[str],
    place: str,
    keep_last: bool = False,
    values: Sequence[Column] = (),
    known: DataFrame | None = None,
) -> DataFrame:
    """The `place` of each survivor. The greatest `values` win, in their order, and a missing one loses.

    Records with a missing key all survive, and those whose key is among the `known` do not.
    Aggregates do this several times as fast as a window, but read the records more than once.
    """
    ranks = {f"{_BEST}{index}": value for index, value in enumerate(values)}
    rivals = records.where(~_is_missing(key)).select(*key, place, *(value.alias(n) for n, value in ranks.items()))
    for rank in ranks:
        best = {name: f"{name}{_BEST}" for name in (*key, rank)}
        greatest = rivals.groupBy(*key).agg(F.max(rank)).toDF(*best.values())
        is_best = reduce(and_, (F.col(name).eqNullSafe(F.col(other)) for name, other in best.items()))
        rivals = greatest.join(rivals, is_best).select(*rivals.columns)
    winners = rivals.groupBy(*key).agg((F.max if keep_last else F.min)(place).alias(place))
    winners = winners if known is None else not_among(winners, known)
    return winners.select(place).union(records.where(_is_missing(key)).select(place))


def marked_by_place(records: DataFrame, places: DataFrame) -> DataFrame:
    """Adds SURVIVES, for the records whose place is in the one column of `places`."""
    (place,) = places.columns
    word, bit = F.expr(f"{place} DIV 64"), F.expr(f"shiftleft(CAST(1 AS BIGINT), CAST({place} % 64 AS INT))")
    # One row stands for 64 places, so that the join can bring this side to the records, and leave those where they are.
    words = places.groupBy(word.alias(_WORD)).agg(F.bit_or(bit).alias(_BITS))
    joined = words.join(records, F.col(_WORD) == word, "right")
    return joined.withColumn(SURVIVES, F.coalesce(F.col(_BITS), F.lit(0)).bitwiseAND(bit) != 0).drop(_WORD, _BITS)


def marked_by_window(
    records: DataFrame, key: Sequence[str], place: str, keep_last: bool = False, values: Sequence[Column] = ()
) -> DataFrame:
    """Adds SURVIVES by the rules of `surviving_places`, to a frame that may give other places if it is read twice."""
    # Each record with a missing key is a key of its own, so they do not crowd into one task.
    rivals = Window.partitionBy(*key, F.when(_is_missing(key), F.col(place)))
    preference = [*(value.desc_nulls_last() for value in values), F.desc(place) if keep_last else F.asc(place)]
    return records.withColumn(SURVIVES, F.row_number().over(rivals.orderBy(*preference)) == 1)


def _is_missing(key: Sequence[str]) -> Column:
    return reduce(and_, (F.col(name).isNull() for name in key))
