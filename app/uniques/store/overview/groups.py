"""The largest groups of each column that a store groups by, and their counts over time."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.plan.wanted import Field, names
from uniques.report.charts import shortened
from uniques.store.overview.shown import PERIODS, Days
from uniques.store.questions.counts import count_keys, counts
from uniques.store.questions.selection import visits_between
from uniques.store.table.days import day_text, period_number, period_text
from uniques.store.table.manifest import DAY, IDS, KEY, VISITS
from uniques.store.table.snapshot import Snapshot
from uniques.values.rules import PERIOD, RECORDS, UNIQUES

_GROUPS, _NAME_LENGTH = 15, 500
# The periods of one length that all columns' charts over time share. This bounds the file's size.
_TREND_PERIODS = 2200


def top_groups(snapshot: Snapshot, days: Days) -> list[dict[str, Any]]:
    private = _holding_ids(snapshot) if snapshot.groups else set()
    return [
        {"column": group.column, "holdsIds": True} if group.name in private else _top(snapshot, group, days)
        for group in snapshot.groups
    ]


def _top(snapshot: Snapshot, group: Field, days: Days) -> dict[str, Any]:
    groups = counts(snapshot, by=[group.column], selection=days.selection).frame.toDF("name", UNIQUES, RECORDS)
    top = groups.orderBy(F.desc(UNIQUES), "name").limit(_GROUPS).collect()
    trends = _trends(snapshot, group, [row["name"] for row in top], days) if top else []
    rows = [
        {"name": shortened(name or "", _NAME_LENGTH), UNIQUES: uniques, RECORDS: records, "trend": trend}
        for (name, uniques, records), trend in zip(top, trends, strict=True)
    ]
    return {"column": group.column, "count": groups.count(), "rows": rows}


def _trends(snapshot: Snapshot, group: Field, top: Sequence[str | None], days: Days) -> list[dict[str, list[int]]]:
    """For each of the `top` groups, its uniques in the latest loaded days, weeks and months."""
    rank = F.coalesce(*(F.when(F.col(group.name).eqNullSafe(F.lit(name)), place) for place, name in enumerate(top)))
    latest = {every: days.periods(every)[-(_TREND_PERIODS // len(snapshot.groups)) :] for every in PERIODS}

    def counted(every: str) -> DataFrame:
        visits = visits_between(snapshot, max(days.loaded[0], latest[every][0][0]), days.loaded[-1])
        visits = visits.withColumns({"rank": rank, PERIOD: F.expr(period_number(DAY, every))})
        rows = count_keys(visits.where(F.col("rank").isNotNull()), ["rank", PERIOD])
        return rows.select("rank", F.expr(period_text(PERIOD, every)).alias(PERIOD), UNIQUES)

    # The labels of days, weeks and months differ, so one frame can hold all three.
    rows = reduce(lambda one, other: one.union(other), map(counted, PERIODS)).collect()
    found = {(place, label): uniques for place, label, uniques in rows}
    labels = {every: [day_text(first, every) for first, _ in latest[every]] for every in PERIODS}
    return [
        {every: [found.get((place, label), 0) for label in labels[every]] for every in PERIODS}
        for place in range(len(top))
    ]


def _holding_ids(snapshot: Snapshot) -> set[str]:
    """The groups that repeat a column of the id. Judged by content, since a position and a name can be one column."""
    groups, ids = names(snapshot.groups), names(snapshot.ids)
    visits = snapshot.read(VISITS).select(KEY, *groups).distinct().join(snapshot.read(IDS), KEY)
    pairs = [(group, part) for group in groups for part in ids]
    # Rows that lack either value prove nothing: a copy of the id may be filled in only now and then.
    sameness = (F.bool_and(F.col(group) == F.col(part)).alias(f"{group}_{part}") for group, part in pairs)
    [same] = visits.agg(*sameness).collect()
    return {group for (group, _), is_same in zip(pairs, same, strict=True) if is_same}
