"""The largest groups of each column that a store groups by."""

from typing import Any

from pyspark.sql import functions as F

from uniques.read.wanted import names
from uniques.report.charts import chart_text, shortened
from uniques.store.questions.counts import counts
from uniques.store.table.manifest import IDS, KEY, VISITS
from uniques.store.table.snapshot import Snapshot
from uniques.values.rules import RECORDS, UNIQUES

_GROUPS, _NAME_LENGTH, _LABEL_LENGTH = 15, 500, 160


def top_groups(snapshot: Snapshot) -> list[dict[str, Any]]:
    private = _holding_ids(snapshot) if snapshot.groups else set()
    return [
        {"column": group.column, "holdsIds": True} if group.name in private else _top(snapshot, group.column)
        for group in snapshot.groups
    ]


def _top(snapshot: Snapshot, column: str) -> dict[str, Any]:
    groups = counts(snapshot, by=[column]).frame.toDF("name", UNIQUES, RECORDS)
    rows = [
        {
            "name": shortened(name or "", _NAME_LENGTH),
            "label": chart_text(name, _LABEL_LENGTH),
            UNIQUES: uniques,
            RECORDS: records,
        }
        for name, uniques, records in groups.orderBy(F.desc(UNIQUES), "name").limit(_GROUPS).collect()
    ]
    return {"column": column, "count": groups.count(), "rows": rows}


def _holding_ids(snapshot: Snapshot) -> set[str]:
    """The groups that repeat a column of the id. Judged by content, since a position and a name can be one column."""
    groups, ids = names(snapshot.groups), names(snapshot.ids)
    visits = snapshot.read(VISITS).select(KEY, *groups).distinct().join(snapshot.read(IDS), KEY)
    pairs = [(group, part) for group in groups for part in ids]
    # Rows that lack either value prove nothing: a copy of the id may be filled in only now and then.
    sameness = (F.bool_and(F.col(group) == F.col(part)).alias(f"{group}_{part}") for group, part in pairs)
    [same] = visits.agg(*sameness).collect()
    return {group for (group, _), is_same in zip(pairs, same, strict=True) if is_same}
