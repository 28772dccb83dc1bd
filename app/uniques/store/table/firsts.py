"""Each id's first day, which outlasts the days that `compact --before` drops."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.store.table.manifest import DAY, FIRSTS, KEY, SHARED, SOURCE, VISITS
from uniques.store.table.snapshot import Snapshot

FIRST_DAY = "first_day"


def first_days(snapshot: Snapshot, last: int) -> DataFrame:
    """KEY and FIRST_DAY of the ids that were seen by day `last`, in any group."""
    parts = [part for part in snapshot.manifest.table(VISITS) if part.ranges[DAY][0] <= last]
    seen = snapshot.read(VISITS, parts).select(KEY, DAY)
    if snapshot.manifest.table(FIRSTS):
        seen = seen.union(snapshot.read(FIRSTS).select(KEY, DAY))
    return seen.where(F.col(DAY) <= last).groupBy(KEY).agg(F.min(DAY).alias(FIRST_DAY))


def as_firsts(visits: DataFrame, earlier: DataFrame | None = None) -> DataFrame:
    """One row for each id: its first day, the source that has it, and whether other sources had the id too."""
    rows = visits.select(SOURCE, DAY, KEY, F.lit(False).alias(SHARED))
    rows = rows if earlier is None else rows.unionByName(earlier)
    shared = F.max(SHARED) | (F.min(SOURCE) != F.max(SOURCE))
    return (
        rows.groupBy(KEY)
        .agg(F.min_by(SOURCE, DAY).alias("first_source"), F.min(DAY).alias(FIRST_DAY), shared.alias("is_shared"))
        .toDF(KEY, SOURCE, DAY, SHARED)
    )
