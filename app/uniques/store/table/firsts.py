"""Each id's first day, which outlasts the days that `compact --before` drops."""

from collections.abc import Collection, Sequence

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.errors import DataError
from uniques.store.table.days import day_text
from uniques.store.table.draft import Draft
from uniques.store.table.instants import remove_rows
from uniques.store.table.manifest import DAY, FIRSTS, KEY, SHARED, SOURCE, VISITS, Source
from uniques.store.table.snapshot import Snapshot, among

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


def take_back_first_days(draft: Draft, sources: Sequence[Source], days: Collection[int] | None = None) -> None:
    """Those that these sources gave on dropped days; or if `days` has any of a source's, on those. Exact or refused."""
    if (horizon := draft.manifest.horizon) is None:
        return
    dropped = {source.number: {day for day in source.days if day < horizon} for source in sources}
    taken = {number: found if days is None else found.intersection(days) for number, found in dropped.items()}
    if not (paths := {source.number: source.path for source in sources if taken[source.number]}):
        return
    shared = draft.read(FIRSTS).where(F.col(SHARED) & among(SOURCE, paths)).select(SOURCE)
    if lost := [n for n in paths if taken[n] != dropped[n]] or [row[0] for row in shared.take(1)]:
        raise DataError(
            f"{paths[lost[0]]} cannot be taken out: it gave ids their first day, and the visits that would give "
            f"them the next were dropped by `compact --before {day_text(horizon)}`. Load the logs into a new store."
        )
    remove_rows(draft, FIRSTS, draft.manifest.table(FIRSTS), SOURCE, paths)
    draft.update(sources=[source.without(taken.get(source.number, ())) for source in draft.manifest.sources])
