"""Cuts each id's records, in order of time, wherever one follows the last by more than a gap.

One shuffle and one sort do it. No id's records are ever gathered into a list, so an id may have any number of them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import reduce
from operator import and_

from pyspark.sql import Column, DataFrame, Window, WindowSpec
from pyspark.sql import functions as F

from uniques.transforms.segments import has_any

BATCH, RUN = "_uniques_batch", "_uniques_run"
_STARTS, _ALONE = "_uniques_starts", "_uniques_alone"
_ROWS_IN_A_BATCH = 200
_USUAL_ROWS = 10_000_000


@dataclass(frozen=True)
class Gaps:
    """A run is the records of one id between two gaps. `time` is a column of instants, in microseconds."""

    ids: Sequence[str]
    time: str
    gap: timedelta
    # About how many records there are. It changes only the speed.
    rows: int = _USUAL_ROWS

    @property
    def batches(self) -> int:
        return 1 + self.rows // _ROWS_IN_A_BATCH

    def batched(self, records: DataFrame) -> DataFrame:
        """Adds BATCH, which many ids share. A window for each id is five times as slow where most have few records."""
        return records.withColumn(BATCH, F.pmod(F.xxhash64(*self.ids), F.lit(self.batches)))

    def timeline(self, ties: Sequence[str]) -> WindowSpec:
        """Each batch by id and time. At one instant the least `ties` come first, and missing ones last."""
        return Window.partitionBy(BATCH).orderBy(*self.ids, self.time, *map(F.asc_nulls_last, ties))

    def starts(self, timeline: WindowSpec) -> Column:
        return self._is_apart(lambda name: F.lag(name).over(timeline))

    def ends(self, timeline: WindowSpec) -> Column:
        return self._is_apart(lambda name: F.lead(name).over(timeline))

    def _is_apart(self, neighbours: Callable[[str], Column]) -> Column:
        is_near = F.abs(neighbours(self.time) - F.col(self.time)) <= self.gap // timedelta(microseconds=1)
        is_same_run = reduce(and_, (neighbours(name).eqNullSafe(F.col(name)) for name in self.ids), is_near)
        return ~F.coalesce(is_same_run, F.lit(False))


def numbered_runs(records: DataFrame, gaps: Gaps, place: str) -> DataFrame:
    """Adds RUN, a number that only the records of one run share. A record with no id is a run of its own.

    No two records may share a `place`.
    """
    records = records.withColumn(_ALONE, F.when(~has_any(gaps.ids), F.col(place)))
    gaps = replace(gaps, ids=[*gaps.ids, _ALONE])
    timeline = gaps.timeline([place])
    marked = gaps.batched(records).withColumn(_STARTS, gaps.starts(timeline).cast("long"))
    return marked.withColumn(RUN, running_sum(_STARTS, timeline) * gaps.batches + F.col(BATCH)).drop(
        BATCH, _STARTS, _ALONE
    )


def running_sum(column: str, timeline: WindowSpec) -> Column:
    return F.sum(column).over(timeline.rowsBetween(Window.unboundedPreceding, Window.currentRow))
