"""Uniques and records from a snapshot: by period, in rolling windows, and with the ids that are new."""

from collections.abc import Mapping, Sequence

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from uniques.errors import DataError
from uniques.plan.finish import Finish, FinishOptions, FinishPlan
from uniques.plan.wanted import names, numbered
from uniques.store.options import QueryOptions
from uniques.store.questions.selection import (
    EVERYTHING,
    Selection,
    day_range,
    missing_days,
    partial_notes,
    range_notes,
    visits_between,
)
from uniques.store.table.days import period_number, period_text
from uniques.store.table.firsts import FIRST_DAY, first_days
from uniques.store.table.keys import key_bit, key_word
from uniques.store.table.manifest import DAY, IDS, KEY
from uniques.store.table.snapshot import Snapshot
from uniques.transforms.finish import finished
from uniques.values.columns import distinct_names
from uniques.values.rules import PERIOD, RECORDS, UNIQUES, WEIGHT
from uniques.write.answer import Answer, Chart

NEW = "new"


def asked_finish(options: QueryOptions) -> Finish:
    return _finish(options, options.by, options.every, options.new, options.rolling, options.top)


def query(finish: FinishPlan, options: QueryOptions, snapshot: Snapshot) -> Answer:
    """`finish` is the plan of `asked_finish`."""
    selection = Selection.of(options)
    if options.complete:
        _refuse_gaps(snapshot, selection, options.every, max(options.rolling or [1]) - 1)
    if options.ids:
        return listed_ids(snapshot, options.by, options.every, selection)
    how = selection, options.totals, options.new, finish
    if options.rolling:
        return rolling(snapshot, options.rolling, options.by, *how)
    return counts(snapshot, options.by, options.every, *how)


def counts(
    snapshot: Snapshot,
    by: Sequence[str] = (),
    every: str | None = None,
    selection: Selection = EVERYTHING,
    totals: bool = False,
    new: bool = False,
    finish: FinishPlan | None = None,
) -> Answer:
    """Period, groups, UNIQUES and RECORDS. NEW counts those of a row's ids whose first day of all is in its period."""
    groups, days = snapshot.group_names(by), day_range(snapshot, selection)
    visits, period = visits_between(snapshot, days.first, days.last, selection), [PERIOD] if every else []
    is_new = f"{FIRST_DAY} >= {days.first}"
    if every:
        visits = visits.withColumn(PERIOD, F.expr(period_number(DAY, every)))
        is_new += f" AND {period_number(FIRST_DAY, every)} = {PERIOD}"
    if new:
        visits = visits.join(first_days(snapshot, days.last), KEY).withColumn(NEW, F.expr(is_new))

    found = snapshot.computed(count_keys(visits, [*period, *groups], new))
    overall = snapshot.computed(count_keys(visits, period, new)) if totals and groups else None
    finish = finish or FinishPlan(_finish(FinishOptions(), by, every, new))
    frame = _shown(snapshot, found, overall, groups, every, finish)
    chart = Chart(UNIQUES, every, lacks_rows=finish.asked.lacks_rows)
    return Answer(frame, notes=range_notes(snapshot, selection, every), chart=chart)


def listed_ids(snapshot: Snapshot, by: Sequence[str], every: str | None, selection: Selection) -> Answer:
    """Period, groups and the columns of the id: a row for each id that `counts` would count."""
    groups, days = snapshot.group_names(by), day_range(snapshot, selection)
    visits, period = visits_between(snapshot, days.first, days.last, selection), [PERIOD] if every else []
    if every:
        visits = visits.withColumn(PERIOD, F.expr(period_text(period_number(DAY, every), every)))
    columns = [*period, *groups, *names(snapshot.ids)]
    found = visits.select(*period, *groups, KEY).distinct().join(snapshot.read(IDS), KEY).select(*columns)
    shown = distinct_names([*period, *by, *(field.column for field in snapshot.ids)])
    return Answer(
        snapshot.computed(found).orderBy(*columns).toDF(*shown), notes=range_notes(snapshot, selection, every)
    )


def rolling(
    snapshot: Snapshot,
    lengths: Sequence[int],
    by: Sequence[str] = (),
    selection: Selection = EVERYTHING,
    totals: bool = False,
    new: bool = False,
    finish: FinishPlan | None = None,
) -> Answer:
    """As `counts`, for so many days that end on each day. The selection's range chooses those last days.

    Several lengths give a column of uniques each, and no RECORDS. `--top` then goes by the first.
    """
    groups, loaded, length = snapshot.group_names(by), snapshot.loaded_days, max(lengths)
    columns = _window_columns(lengths, new)
    days = day_range(snapshot, selection, reach=length - 1)
    first, last = (max(days.first, loaded[0]), min(days.last, loaded[-1])) if loaded else (0, -1)
    visits = visits_between(snapshot, first - length + 1, last, selection)
    if new:
        visits = visits.join(first_days(snapshot, last), KEY)

    def count(keys: Sequence[str]) -> DataFrame:
        windows = _count_windows(visits, keys, columns, length, first, last)
        if not keys:
            every_day = snapshot.engine.spark.range(first, max(first, last + 1), 1, 1).toDF(PERIOD)
            windows = every_day.join(windows, PERIOD, "left").fillna(0)
        return snapshot.computed(windows)

    finish = finish or FinishPlan(_finish(FinishOptions(), by, "day", new, lengths))
    frame = _shown(snapshot, count(groups), count(()) if totals and groups else None, groups, "day", finish)
    measure, *others = list(columns)[: len(lengths)]
    title = f"{UNIQUES} in {', '.join(map(str, lengths))} days"
    chart = Chart(measure, "day", title, tuple(others), lacks_rows=finish.asked.lacks_rows)
    if first > last:
        return Answer(frame, notes=days.notes, chart=chart)
    start = first - length + 1
    short = min(last - first + 1, loaded[0] - start)
    early = [f"days missing: the first {short:,} of these windows start before the first loaded day"] * (short > 0)
    missing = missing_days(snapshot, selection, max(loaded[0], start), last)
    return Answer(frame, notes=days.notes + early + missing + partial_notes(snapshot, start, last), chart=chart)


def count_keys(visits: DataFrame, keys: Sequence[str], new: bool = False) -> DataFrame:
    """What `count_distinct` gives for KEY, with one row to shuffle for up to 64 ids."""
    marks = {UNIQUES: key_bit(), **({NEW: key_bit(F.col(NEW))} if new else {})}
    words = visits.groupBy(*keys, key_word().alias("word")).agg(
        F.sum(WEIGHT).alias(RECORDS), *(F.bit_or(mark).alias(name) for name, mark in marks.items())
    )
    sums = {UNIQUES: F.bit_count(UNIQUES), RECORDS: F.col(RECORDS), **({NEW: F.bit_count(NEW)} if new else {})}
    return words.groupBy(*keys).agg(*_totals(sums))


def _window_columns(lengths: Sequence[int], new: bool) -> dict[str, str]:
    """Each column of a rolling count, with the SQL of what a row of `_count_windows` adds to it."""

    def of_ids(name: str, since: str) -> dict[str, str]:
        return {
            f"{name}_{days}"
            if lengths[1:]
            else name: f"CASE WHEN {PERIOD} < least(`until`, {since} + {days}) THEN ids END"
            for days in lengths
        }

    return of_ids(UNIQUES, DAY) | ({} if lengths[1:] else {RECORDS: WEIGHT}) | (of_ids(NEW, FIRST_DAY) if new else {})


def _count_windows(
    visits: DataFrame, keys: Sequence[str], columns: Mapping[str, str], length: int, first: int, last: int
) -> DataFrame:
    """An id counts in a window through its last visit there. So a visit counts until the next, or for `length` days.

    Visits that count for the same days are added up before they are spread over them, so long windows cost no more.
    """
    day = F.col(DAY)
    next_visit = F.lead(DAY).over(Window.partitionBy(KEY, *keys).orderBy(DAY))
    until = F.least(next_visit, day + length).alias("until")
    # First days from before every window are all alike.
    first_day = (F.greatest(F.col(FIRST_DAY), day - length) if FIRST_DAY in visits.columns else day).alias(FIRST_DAY)
    spans = (
        visits.select(*keys, DAY, WEIGHT, until, first_day)
        .groupBy(*keys, DAY, "until", FIRST_DAY)
        .agg(F.count(F.lit(1)).alias("ids"), F.sum(WEIGHT).alias(WEIGHT))
    )
    ends = F.sequence(F.greatest(day, F.lit(first)), F.least(day + (length - 1), F.lit(last)))
    spread = spans.where(F.lit(first <= last)).withColumn(PERIOD, F.explode(ends))
    return spread.groupBy(PERIOD, *keys).agg(*_totals({name: F.expr(sql) for name, sql in columns.items()}))


def _refuse_gaps(snapshot: Snapshot, selection: Selection, every: str | None, reach: int) -> None:
    """Before anything is counted. Each day's answer also takes the `reach` days before it."""
    if not snapshot.loaded_days:
        raise DataError("--complete: the store holds no days. Add logs with `uniques load`.")
    days = day_range(snapshot, selection, reach)
    if missing := missing_days(snapshot, selection, days.first - reach, days.last, every):
        cure = "Load those days, or choose others with --from and --to."
        raise DataError("\n".join(["--complete: the range lacks days.", *missing, cure]))


def _totals(sums: Mapping[str, Column]) -> list[Column]:
    return [F.coalesce(F.sum(value), F.lit(0)).cast("bigint").alias(name) for name, value in sums.items()]


def _finish(
    options: FinishOptions,
    by: Sequence[str],
    every: str | None,
    new: bool,
    lengths: Sequence[int] | None = None,
    top: int | None = None,
) -> Finish:
    period = [PERIOD] if every or lengths else []
    counted = list(_window_columns(lengths, new)) if lengths else [UNIQUES, RECORDS, *[NEW] * new]
    return options.finish(period, names(numbered("group", by)), counted, distinct_names([*period, *by], counted), top)


def _shown(
    snapshot: Snapshot,
    found: DataFrame,
    totals: DataFrame | None,
    groups: Sequence[str],
    every: str | None,
    finish: FinishPlan,
) -> DataFrame:
    def labelled(rows: DataFrame) -> DataFrame:
        return rows.withColumn(PERIOD, F.expr(period_text(PERIOD, every))) if every else rows

    asked, engine = finish.asked, snapshot.engine
    renamed = (F.col(group).alias(name) for group, name in zip(groups, asked.by, strict=True))
    rows = labelled(found).select(*asked.period, *renamed, *asked.counts)
    return finished(rows, None if totals is None else labelled(totals), finish, engine.dialect, engine.hold)
