"""The general jobs as transforms on a DataFrame that the caller already has, by the same rules as for files."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from functools import partial
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.engines.engine import APPROX_ERROR
from uniques.engines.failures import plain_failures
from uniques.engines.options import EngineOptions
from uniques.engines.settings import callers_zone
from uniques.engines.shipping import is_connect
from uniques.engines.start import open_engine
from uniques.engines.surroundings import SPARK
from uniques.errors import UsageError
from uniques.jobs.check import CheckOptions
from uniques.jobs.counting import CountOptions, counted_fields, wanted_visits
from uniques.jobs.dedup import DedupOptions, ranked_by
from uniques.jobs.frequency import FrequencyOptions, wanted_occurrences
from uniques.jobs.funnel import FunnelOptions, check_step_count
from uniques.options import parse
from uniques.plan.columns import WHERE, Columns, Context, plan_columns
from uniques.plan.finish import FinishPlan
from uniques.plan.request import Input
from uniques.plan.wanted import INSTANT, Condition, Field, Wanted, names, numbered
from uniques.read.compute import with_columns
from uniques.read.convert import with_fields
from uniques.read.frames import FrameSource, is_utc, quoted, refuse_unnamed_zone
from uniques.transforms.compare import count_sides, on_one_side
from uniques.transforms.count_distinct import count_distinct, estimate_distinct
from uniques.transforms.distinct import distinct_rows
from uniques.transforms.finish import table_of_counts
from uniques.transforms.funnel import funnel_counts
from uniques.transforms.ranks import compared_lazily, kinds_of
from uniques.transforms.repeats import faulty_keys, frequencies, most_first
from uniques.transforms.survivors import SURVIVES, marked_by_window
from uniques.values.columns import distinct_names
from uniques.values.rules import RECORDS, SIDE, STEP, UNIQUES, WEIGHT

Names = str | Sequence[str]
_PLACE = "_uniques_place"
_QUOTED, _ON_TIMES = re.compile(r"'(?:[^'\\]|\\.)*'"), re.compile("time|date", re.IGNORECASE)


def count_uniques(
    frame: DataFrame,
    ids: Names,
    by: Names = (),
    *,
    time: str | None = None,
    every: str | None = None,
    totals: bool = False,
    approx: bool = False,
    metrics: str | Sequence[str] | Mapping[str, str] = (),
    measures: str | Sequence[str] | Mapping[str, str] = (),
    having: str | None = None,
    sort: Names = (),
    top: int | None = None,
    where: str | Column | None = None,
    null: Names = (),
    tz: str | None = None,
    time_format: str | None = None,
    decimal: str | None = None,
) -> DataFrame:
    """Period, groups, `uniques`, `records`, the metrics and the measures, sorted. With no ledger, a bad value fails.

    A metric is `NAME=COLS [WHERE SQL]`, as in `--metric`, and a measure `NAME=SQL`, as in `--measure`.
    SQL in text is read as a run reads it; a Column is Spark's.
    """
    if (every and not time) or (time and not (every or measures)):
        raise UsageError("time and every go together, as in time='ordered', every='day'.")
    given = {"id": ids, "by": by or None, "every": every, "totals": totals, "metric": metrics, "top": top}
    options = parse(CountOptions, given | {"measure": measures, "having": having, "sort": sort or None})
    wanted, grouping = wanted_visits(options, time, [UNIQUES, RECORDS])
    estimate = partial(estimate_distinct, sketch=partial(F.approx_count_distinct, rsd=APPROX_ERROR))
    rules = {"null": null, "tz": tz, "time_format": time_format, "decimal": decimal}
    with _reading(frame, wanted, where, rules) as (records, finish, dialect):
        weighted, count = records.withColumn(WEIGHT, F.lit(1)), estimate if approx else count_distinct
        return table_of_counts(weighted, grouping, count, finish, dialect, hold=lambda rows: rows)


def funnel(
    frame: DataFrame,
    ids: Names,
    steps: Sequence[str | Column],
    by: Names = (),
    *,
    time: str,
    within: str | timedelta | None = None,
    every: str | None = None,
    totals: bool = False,
    top: int | None = None,
    where: str | Column | None = None,
    null: Names = (),
    tz: str | None = None,
    time_format: str | None = None,
    decimal: str | None = None,
) -> DataFrame:
    """Period, groups, `step` and `uniques`, sorted. A step in text is read as that of `--step`; a Column is Spark's."""
    check_step_count(len(steps) if isinstance(steps, list | tuple) else 1)
    given = {"id": ids, "by": by or None, "every": every, "totals": totals, "top": top, "within": within}
    options = parse(FunnelOptions, given)
    fields, grouping = counted_fields(options, time)
    named = {f"_uniques_step{number}": step for number, step in enumerate(steps, 1)}
    texts = tuple(
        Condition(name, step, f"--step {number}")
        for number, (name, step) in enumerate(named.items(), 1)
        if isinstance(step, str)
    )
    columns = {name: F.when(step, True).otherwise(False) for name, step in named.items() if not isinstance(step, str)}
    wanted = Wanted((*fields, Field(INSTANT, time, "instant")), (tuple(grouping.ids),), None, time, texts)
    rules = {"null": null, "tz": tz, "time_format": time_format, "decimal": decimal}
    events = _read(frame.withColumns(columns) if columns else frame, wanted, where, rules, list(columns))
    counts = funnel_counts(events, grouping, INSTANT, list(named), options.within)
    return counts.toDF(*distinct_names([*grouping.period, *options.by], [STEP, UNIQUES]))


def distinct_values(frame: DataFrame, ids: Names, *, where: str | Column | None = None, null: Names = ()) -> DataFrame:
    """The distinct values of the columns, as trimmed text, sorted."""
    columns = parse(CountOptions, {"id": ids}).id
    identity = numbered("id", columns)
    records = _read(frame, Wanted(identity, required=(names(identity),)), where, {"null": null})
    return distinct_rows(records, names(identity)).toDF(*distinct_names(columns))


def frequency(
    frame: DataFrame, ids: Names, by: Names = (), *, of: Names = (), where: str | Column | None = None, null: Names = ()
) -> DataFrame:
    """Groups, `times` and `uniques`, sorted: how many ids have so many rows, or so many different values of `of`."""
    options = parse(FrequencyOptions, {"id": ids, "by": by or None, "of": of or None})
    wanted, grouping, counted = wanted_occurrences(options, None)
    records = _read(frame, wanted, where, {"null": null}).withColumn(WEIGHT, F.lit(1))
    return frequencies(records, grouping, counted).toDF(*options.shown)


def repeated_keys(frame: DataFrame, key: Names, *, where: str | Column | None = None, null: Names = ()) -> DataFrame:
    """The rows of `check`: each key that is repeated or missing, with its `records`, the most first."""
    columns = parse(CheckOptions, {"key": key}).key
    keys = numbered("key", columns)
    records = _read(frame, Wanted(keys), where, {"null": null}).withColumn(WEIGHT, F.lit(1))
    return most_first(faulty_keys(records, names(keys)), names(keys)).toDF(*distinct_names(columns, [RECORDS]))


def compare(a: DataFrame, b: DataFrame, ids: Names, *, listed: bool = False, null: Names = ()) -> DataFrame:
    """`side` and `uniques` of `both`, `only_a` and `only_b`. If `listed`, the side and each id that only one has."""
    columns = parse(CountOptions, {"id": ids}).id
    identity = numbered("id", columns)
    of_a, of_b = (_read(frame, Wanted(identity, (names(identity),)), None, {"null": null}) for frame in (a, b))
    if listed:
        return on_one_side(of_a, of_b, names(identity)).toDF(*distinct_names([SIDE, *columns]))
    return count_sides(of_a, of_b, names(identity))


def dedup_records(
    frame: DataFrame,
    key: Names,
    keep: str = "first",
    *,
    where: str | Column | None = None,
    null: Names = (),
    tz: str | None = None,
    time_format: str | None = None,
    decimal: str | None = None,
) -> DataFrame:
    """One row for each key, unchanged, in the frame's order. Sort a frame first if its order is not fixed."""
    keys, rank = numbered("_uniques_key", parse(DedupOptions, {"key": key, "keep": keep}).key), ranked_by(keep)
    placed = frame.withColumn(_PLACE, F.monotonically_increasing_id())
    rules = {"null": null, "tz": tz, "time_format": time_format, "decimal": decimal}
    records = _read(placed, Wanted(keys + rank), where, rules, placed.columns)
    records = kinds_of(records, names(rank)).hint("broadcast").crossJoin(records) if rank else records
    values = [value for name in names(rank) for value in compared_lazily(name)]
    marked = marked_by_window(records, names(keys), _PLACE, keep.lower() == "last", values)
    return marked.where(SURVIVES).select(*map(quoted, frame.columns), _PLACE).orderBy(_PLACE).drop(_PLACE)


def _read(
    frame: DataFrame, wanted: Wanted, where: str | Column | None, given: Mapping[str, Any], keeping: Sequence[str] = ()
) -> DataFrame:
    """The columns in `keeping`, and the wanted fields and conditions, of the rows that meet `where`."""
    with _reading(frame, wanted, where, given, keeping) as (records, _, _):
        return records


@contextmanager
def _reading(
    frame: DataFrame, wanted: Wanted, where: str | Column | None, given: Mapping[str, Any], keeping: Sequence[str] = ()
) -> Iterator[tuple[DataFrame, FinishPlan, str]]:
    """As `_read`, with the plan of `wanted.finish` and the engine's dialect. Add that plan's SQL inside the block."""
    if where is not None and not isinstance(where, str):
        frame, where = frame.where(where), None
    spark, zone = frame.sparkSession, callers_zone(frame.sparkSession)
    # With no ledger to enter it in, a value that a metric's SQL cannot read must fail.
    conditions = tuple(replace(each, is_lenient=False) for each in wanted.conditions)
    asked = Input.of([frame], replace(wanted, where=where, conditions=conditions, has_ledger=False), given)
    context = Context(datetime.now(timezone.utc), has_session=True)
    columns = plan_columns(asked, FrameSource(frame).type_of, context)
    refuse_unnamed_zone(frame, columns.scanned, asked.rules, zone)
    if not (columns.expressions or columns.finish.expressions):
        yield with_fields(frame, columns.scanned, asked.rules, keeping), columns.finish, SPARK
        return
    # Spark binds SQL to the settings that hold when it is added to a frame, so those of a run are needed only here.
    with plain_failures(), closing(open_engine(EngineOptions(), spark)) as engine:
        if is_connect(spark) and not is_utc(zone):
            _refuse_times(columns, engine.dialect, zone)
        records = with_columns(frame, columns, engine, keeping)
        records = records.where(WHERE) if where is not None else records
        yield records.where(wanted.required_sql) if wanted.required_sql else records, columns.finish, engine.dialect


def _refuse_times(columns: Columns, dialect: str, zone: str) -> None:
    """Spark Connect binds SQL only when the frame is used, and by then the session has its own zone again."""
    for option, expression in (*columns.expressions, *columns.finish.expressions):
        if _ON_TIMES.search(_QUOTED.sub("", expression.sql_for(dialect))):
            raise UsageError(
                f"{option} works on times, which Spark Connect would read in the session's zone, {zone}. "
                "Give the frame to uniques.run, or set spark.sql.session.timeZone to UTC."
            )
