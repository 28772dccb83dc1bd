"""What each change did: the days that it touched, and the history as a table."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.store.questions.counts import count_keys
from uniques.store.table.days import day_text
from uniques.store.table.draft import Draft
from uniques.store.table.manifest import DAY, VISITS, Change, Manifest
from uniques.store.table.snapshot import Snapshot
from uniques.transforms.tuples import in_given_order
from uniques.values.rules import RECORDS, UNIQUES
from uniques.write.answer import Answer

_NAMED_FILES = 20
_HISTORY = "number long, at string, command string, item string, name string, records long, before long, after long"


class Counts(NamedTuple):
    uniques: int = 0
    records: int = 0


def day_counts(draft: Draft, touched: Collection[int]) -> dict[int, tuple[Counts, Counts]]:
    """Of those days that are not dropped, before the draft's change and after it."""
    horizon = draft.manifest.horizon
    days = sorted({day for day in touched if horizon is None or day >= horizon})
    if not days:
        return {}

    def side(manifest: Manifest, is_after: bool) -> DataFrame:
        return draft.read(VISITS, manifest.holding(VISITS, DAY, days)).withColumn("is_after", F.lit(is_after))

    both = side(draft.base, False).union(side(draft.manifest, True)).where(F.col(DAY).between(days[0], days[-1]))
    rows = count_keys(both, [DAY, "is_after"]).collect()
    found = {(row[DAY], row["is_after"]): Counts(row[UNIQUES], row[RECORDS]) for row in rows}
    return {day: (found.get((day, False), Counts()), found.get((day, True), Counts())) for day in days}


def changed_days(counts: Mapping[int, tuple[Counts, Counts]], certain: Collection[int]) -> list[dict[str, Any]]:
    """The days whose counts differ, and the `certain` ones, whose ids may differ anyway."""
    return [
        {"day": day_text(day), "before": before.uniques, "after": after.uniques}
        for day, (before, after) in counts.items()
        if before != after or day in certain
    ]


def days_frame(snapshot: Snapshot, days: list[dict[str, Any]]) -> DataFrame:
    rows = [(day["day"], day["before"], day["after"]) for day in days]
    return in_given_order(snapshot.engine.spark, rows, "day string, before long, after long")


def history(snapshot: Snapshot) -> Answer:
    """For each change, a row for each of its files, ledger entries, placed rejects and changed days."""
    rows = [
        (number, change.at, change.command, item, name.encode(errors="backslashreplace").decode(), *figures)
        for number, change in enumerate(snapshot.manifest.history, 1)
        for item, name, *figures in list(_items(change)) or [("", "", None, None, None)]
    ]
    return Answer(in_given_order(snapshot.engine.spark, rows, _HISTORY))


def first_few(lines: list[str]) -> list[str]:
    """Of the notes on a change's files."""
    more = len(lines) - _NAMED_FILES
    return [*lines[:_NAMED_FILES], f"and {more:,} more"] if more > 1 else lines


def _items(change: Change) -> Iterator[tuple[str, str, int | None, int | None, int | None]]:
    for file in change.files:
        yield (
            file["outcome"],
            file["path"] + (f" ({file['digest'][:12]})" if file["digest"] else ""),
            file.get("read"),
            None,
            None,
        )
    ledger = change.ledger
    for name in ("read", "kept") if ledger else ():
        yield "ledger", name, ledger[name], None, None
    for side in ("skipped", "rejected"):
        for reason, count in ledger.get(side, {}).items():
            yield "ledger", f"{side}.{reason}", count, None, None
    for reject in ledger.get("reject_samples", ()):
        yield "reject", f"{reject['path']}:{reject['line']}: {reject['reason']}", None, None, None
    for day in change.days:
        yield "day", day["day"], None, day["before"], day["after"]
