"""The general jobs as transforms on a DataFrame that the caller already has, by the same rules as for files."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.engines.engine import APPROX_ERROR
from uniques.engines.options import EngineOptions
from uniques.engines.session import Session
from uniques.engines.settings import callers_zone
from uniques.engines.shipping import is_connect
from uniques.errors import UsageError
from uniques.formats.reading import Reading
from uniques.jobs.counting import CountOptions, counted_fields, wanted_visits
from uniques.jobs.dedup import DedupOptions, ranked_by
from uniques.jobs.funnel import INSTANT, FunnelOptions, check_step_count
from uniques.options import parse
from uniques.read.compute import SPELT_ALIKE, computed
from uniques.read.convert import with_fields
from uniques.read.frames import FrameSource, column_of, is_utc, quoted, refuse_unnamed_zone
from uniques.read.plan import Plan
from uniques.read.rules import Rules
from uniques.read.wanted import Condition, Field, Wanted, names, numbered
from uniques.transforms.count_distinct import count_distinct
from uniques.transforms.distinct import distinct_rows
from uniques.transforms.funnel import funnel_counts
from uniques.transforms.survivors import either_side, mark_survivors
from uniques.values.columns import distinct_names
from uniques.values.rules import RECORDS, STEP, UNIQUES, WEIGHT
from uniques.values.text import clean_sql

Columns = str | Sequence[str]
_PLACE = "_uniques_place"
_QUOTED, _ON_TIMES = re.compile(r"'(?:[^'\\]|\\.)*'"), re.compile("time|date", re.IGNORECASE)


def count_uniques(
    frame: DataFrame,
    ids: Columns,
    by: Columns = (),
    *,
    time: str | None = None,
    every: str | None = None,
    totals: bool = False,
    approx: bool = False,
    metrics: str | Sequence[str] | Mapping[str, str] = (),
    top: int | None = None,
    where: str | Column | None = None,
    null: Columns = (),
    tz: str | None = None,
    time_format: str | None = None,
) -> DataFrame:
    """Period, groups, `uniques`, `records` and the metrics, sorted. With no ledger to enter it in, a bad time fails.

    A metric is `NAME=COLS [WHERE SQL]`, and its SQL is read as that of `--metric`. `where` is the frame's own `where`.
    """
    if bool(time) != bool(every):
        raise UsageError("time and every go together, as in time='ordered', every='day'.")
    given = {"id": ids, "by": by or None, "every": every, "totals": totals, "metric": metrics, "top": top}
    options = parse(CountOptions, given)
    wanted, grouping = wanted_visits(options, time)
    records = _read(_filtered(frame, where), wanted, _rules(null, tz, time_format))
    estimate = partial(F.approx_count_distinct, rsd=APPROX_ERROR) if approx else None
    counts = count_distinct(records.withColumn(WEIGHT, F.lit(1)), grouping, estimate=estimate)
    return counts.toDF(*options.shown([UNIQUES, RECORDS]))


def funnel(
    frame: DataFrame,
    ids: Columns,
    steps: Sequence[str | Column],
    by: Columns = (),
    *,
    time: str,
    within: str | timedelta | None = None,
    every: str | None = None,
    totals: bool = False,
    top: int | None = None,
    where: str | Column | None = None,
    null: Columns = (),
    tz: str | None = None,
    time_format: str | None = None,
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
    events = _read(_filtered(frame, where), wanted, _rules(null, tz, time_format), columns)
    counts = funnel_counts(events, grouping, INSTANT, list(named), options.within)
    return counts.toDF(*distinct_names([*grouping.period, *options.by], [STEP, UNIQUES]))


def distinct_values(
    frame: DataFrame, ids: Columns, *, where: str | Column | None = None, null: Columns = ()
) -> DataFrame:
    """The distinct values of the columns, as trimmed text, sorted."""
    columns = parse(CountOptions, {"id": ids}).id
    identity = numbered("id", columns)
    records = with_fields(_filtered(frame, where), Wanted(identity, required=(names(identity),)), _rules(null))
    return distinct_rows(records, names(identity)).toDF(*distinct_names(columns))


def dedup_records(
    frame: DataFrame,
    key: Columns,
    keep: str = "first",
    *,
    where: str | Column | None = None,
    null: Columns = (),
    tz: str | None = None,
    time_format: str | None = None,
) -> DataFrame:
    """One row for each key, unchanged, in the frame's order. Sort a frame first if its order is not fixed."""
    keys, rank = numbered("_uniques_key", parse(DedupOptions, {"key": key, "keep": keep}).key), ranked_by(keep)
    placed = _filtered(frame, where).withColumn(_PLACE, F.monotonically_increasing_id())
    records = _beside(placed, keys + rank, _rules(null, tz, time_format))
    marked = mark_survivors(records, names(keys), _PLACE, keep.lower() == "last", rank[0].name if rank else None)
    return either_side(marked, True, [quoted(name) for name in frame.columns], [_PLACE])


def _beside(frame: DataFrame, fields: Sequence[Field], rules: Rules) -> DataFrame:
    """Whole rows and the fields. If Spark can read those, the rows skip Arrow, which cannot carry every type."""
    values = {field.name: column_of(frame, field.column) for field in fields}
    kinds = {kind for _, kind in frame.select(*values.values()).dtypes}
    if any(field.kind != "text" for field in fields) or not kinds.issubset(SPELT_ALIKE):
        return with_fields(frame, Wanted(tuple(fields)), rules, keeping=frame.columns)
    cleaned = {name: F.expr(clean_sql(f"CAST({name} AS STRING)", rules.null)) for name in values}
    return frame.withColumns(values).withColumns(cleaned)


def _read(frame: DataFrame, wanted: Wanted, rules: Rules, columns: Mapping[str, Column] | None = None) -> DataFrame:
    """The caller's `columns`, and the wanted fields and conditions."""
    spark, zone = frame.sparkSession, callers_zone(frame.sparkSession)
    # With no ledger to enter it in, a value that a metric's SQL cannot read must fail.
    wanted = replace(wanted, conditions=tuple(replace(each, is_lenient=False) for each in wanted.conditions))
    rows = frame.withColumns(dict(columns)) if columns else frame
    # Spark binds SQL to the settings that hold when it is added to a frame, so those of a run are needed only here.
    with Session(EngineOptions(), spark) as session:
        source = FrameSource(session, lambda: frame, Reading())
        plan = Plan(session, wanted, rules, source.reading, source.type_of)
        plan.check()
        refuse_unnamed_zone(frame, plan.scanned, rules, zone)
        if is_connect(spark) and not is_utc(zone):
            _refuse_times(plan, zone)
        records = computed(with_fields(rows, plan.scanned, rules, keeping=list(columns or ())), plan, None)
    return records.where(wanted.required_sql) if wanted.required_sql else records


def _refuse_times(plan: Plan, zone: str) -> None:
    """Spark Connect binds SQL only when the frame is used, and by then the session has its own zone again."""
    for step in plan.conditions:
        if _ON_TIMES.search(_QUOTED.sub("", step.expression.sql)):
            raise UsageError(
                f"{step.option} works on times, which Spark Connect would read in the session's zone, {zone}. "
                "Give the frame to uniques.run, or set spark.sql.session.timeZone to UTC."
            )


def _rules(null: Columns, tz: str | None = None, time_format: str | None = None) -> Rules:
    return parse(Rules, {"null": null, "tz": tz, "time_format": time_format})


def _filtered(frame: DataFrame, where: str | Column | None) -> DataFrame:
    return frame if where is None else frame.where(where)
