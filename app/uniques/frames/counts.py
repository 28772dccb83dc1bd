"""Transforms that count ids."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import partial

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.engines.engine import APPROX_ERROR
from uniques.engines.surroundings import SPARK
from uniques.errors import UsageError
from uniques.frames.reading import Names, read_rows, reading, spark_frame
from uniques.jobs.counting import CountOptions, counted_fields, wanted_visits
from uniques.jobs.frequency import FrequencyOptions, wanted_occurrences
from uniques.jobs.funnel import FunnelOptions, check_step_count
from uniques.jobs.sessions import CLOCK, SessionOptions, wanted_events
from uniques.options import parse
from uniques.plan.finish import FinishPlan
from uniques.plan.wanted import INSTANT, Condition, Field, Wanted
from uniques.transforms import sessions as cutting
from uniques.transforms.count_distinct import count_distinct, estimate_distinct
from uniques.transforms.finish import finished, table_of_counts
from uniques.transforms.funnel import funnel_counts
from uniques.transforms.gaps import Gaps
from uniques.transforms.repeats import frequencies
from uniques.values.columns import distinct_names
from uniques.values.rules import RECORDS, STEP, UNIQUES, WEIGHT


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
    anonymous: str | None = None,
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
    rules = {"null": null, "tz": tz, "time_format": time_format, "decimal": decimal, "anonymous": anonymous}
    with reading(frame, wanted, where, rules) as (records, finish, dialect):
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
    anonymous: str | None = None,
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
    rules = {"null": null, "tz": tz, "time_format": time_format, "decimal": decimal, "anonymous": anonymous}
    events = read_rows(
        spark_frame(frame).withColumns(columns) if columns else frame, wanted, where, rules, list(columns)
    )
    counts = funnel_counts(events, grouping, INSTANT, list(named), options.within)
    return counts.toDF(*distinct_names([*grouping.period, *options.by], [STEP, UNIQUES]))


def frequency(
    frame: DataFrame,
    ids: Names,
    by: Names = (),
    *,
    of: Names = (),
    anonymous: str | None = None,
    where: str | Column | None = None,
    null: Names = (),
) -> DataFrame:
    """Groups, `times` and `uniques`, sorted: how many ids have so many rows, or so many different values of `of`."""
    options = parse(FrequencyOptions, {"id": ids, "by": by or None, "of": of or None})
    wanted, grouping, counted = wanted_occurrences(options, None)
    records = read_rows(frame, wanted, where, {"null": null, "anonymous": anonymous}).withColumn(WEIGHT, F.lit(1))
    return frequencies(records, grouping, counted).toDF(*options.shown)


def sessions(
    frame: DataFrame,
    ids: Names,
    by: Names = (),
    *,
    time: str,
    gap: str | timedelta | None = None,
    every: str | None = None,
    totals: bool = False,
    top: int | None = None,
    listed: bool = False,
    anonymous: str | None = None,
    where: str | Column | None = None,
    null: Names = (),
    tz: str | None = None,
    time_format: str | None = None,
    decimal: str | None = None,
) -> DataFrame:
    """Period, groups, `uniques`, `sessions`, `records`, `bounces` and `seconds`, sorted. `listed` is `--list`."""
    given = {"id": ids, "by": by or None, "every": every, "totals": totals, "top": top, "gap": gap, "list": listed}
    options = parse(SessionOptions, given)
    wanted, grouping = wanted_events(options, time)
    rules = {"null": null, "tz": tz, "time_format": time_format, "decimal": decimal, "anonymous": anonymous}
    events = read_rows(frame, wanted, where, rules).withColumn(WEIGHT, F.lit(1).cast("long"))
    gaps = Gaps(grouping.ids, INSTANT, options.gap)
    if listed:
        return cutting.list_sessions(events, gaps, grouping.by, CLOCK).toDF(*options.listed)
    counts = cutting.count_sessions(events, gaps, grouping, hold=lambda rows: rows)
    return finished(*counts, FinishPlan(options.finish_for(grouping)), SPARK, hold=lambda rows: rows)
