"""Sessions: a row for each, and their counts."""

from collections.abc import Callable, Sequence

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from uniques.transforms.gaps import BATCH, Gaps, running_sum
from uniques.transforms.grouping import Grouping
from uniques.transforms.identities import shown_id
from uniques.values.rules import BOUNCES, END, RECORDS, SECONDS, SESSIONS, START, UNIQUES, WEIGHT

_STARTS, _ENDS, _SO_FAR, _LENGTH = "_uniques_starts", "_uniques_ends", "_uniques_so_far", "_uniques_length"


def cut_sessions(records: DataFrame, gaps: Gaps, keys: Sequence[str], clock: str | None = None) -> DataFrame:
    """For each session its id, the `keys` of its first record, RECORDS and its length. With `clock`, START and END."""
    timeline = gaps.timeline([*keys, *([clock] if clock else [])])
    marks = {_STARTS: gaps.starts(timeline), _ENDS: gaps.ends(timeline), _SO_FAR: running_sum(WEIGHT, timeline)}
    # With only its first and last record left, a session's first record finds the last in the next row.
    edges = gaps.batched(records).withColumns(marks).where(F.col(_STARTS) | F.col(_ENDS))

    def last(name: str) -> Column:
        following = F.lead(name).over(Window.partitionBy(BATCH).orderBy(_SO_FAR))
        return F.when(F.col(_ENDS), F.col(name)).otherwise(following)

    size = (last(_SO_FAR) - F.col(_SO_FAR) + F.col(WEIGHT)).alias(RECORDS)
    length = (last(gaps.time) - F.col(gaps.time)).alias(_LENGTH)
    ends = [F.col(clock).alias(START), last(clock).alias(END)] if clock else []
    return edges.select(BATCH, *gaps.ids, *keys, gaps.time, *ends, size, length, _STARTS).where(_STARTS).drop(_STARTS)


def count_sessions(
    records: DataFrame, gaps: Gaps, grouping: Grouping, hold: Callable[[DataFrame], DataFrame]
) -> tuple[DataFrame, DataFrame | None]:
    """The counts by period and groups; and by period alone, if totals are wanted. `hold` is `Engine.hold`."""
    period, by = grouping.period, grouping.by
    sessions = cut_sessions(records, gaps, [*by, *period])
    if not (grouping.totals and by):
        return _counted(sessions, gaps.ids, [*period, *by]), None
    sessions = hold(sessions)
    return _counted(sessions, gaps.ids, [*period, *by]), _counted(sessions, gaps.ids, period)


def list_sessions(records: DataFrame, gaps: Gaps, by: Sequence[str], clock: str) -> DataFrame:
    """The id, the groups, START, END and RECORDS, by id and start. `clock` is a column of times with no zone."""
    shown = {gaps.ids[0]: shown_id(gaps.ids[0]), START: F.col(START).cast("string"), END: F.col(END).cast("string")}
    sessions = cut_sessions(records, gaps, by, clock).withColumns(shown)
    return sessions.orderBy(*gaps.ids, gaps.time).select(*gaps.ids, *by, START, END, RECORDS)


def _counted(sessions: DataFrame, ids: Sequence[str], keys: Sequence[str]) -> DataFrame:
    sums = {SESSIONS: F.lit(1), RECORDS: F.col(RECORDS), BOUNCES: (F.col(RECORDS) == 1).cast("long")}
    # The rows lie by BATCH already, so grouping by it too needs no shuffle.
    each_id = sessions.groupBy(BATCH, *ids, *keys).agg(
        *(F.sum(value).alias(name) for name, value in sums.items()), F.sum(_LENGTH).alias(_LENGTH)
    )
    # The microseconds of all ids together may not fit in 64 bits.
    seconds = f"coalesce(sum(CAST({_LENGTH} AS DECIMAL(19,0))), 0) * CAST(0.000001 AS DECIMAL(6,6))"
    return each_id.groupBy(*keys).agg(
        F.count(F.lit(1)).alias(UNIQUES),
        *(F.coalesce(F.sum(name), F.lit(0)).alias(name) for name in sums),
        F.expr(seconds).cast("decimal(25,6)").alias(SECONDS),
    )
