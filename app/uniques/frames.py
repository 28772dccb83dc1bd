"""The general jobs as transforms on a DataFrame that the caller already has, by the same rules as for files."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import partial

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.errors import UsageError
from uniques.jobs.counting import CountOptions, counted_fields, wanted_visits
from uniques.jobs.dedup import DedupOptions, ranked_by
from uniques.jobs.funnel import INSTANT, FunnelOptions, check_step_count
from uniques.options import parse
from uniques.read.convert import with_fields
from uniques.read.frames import quoted, refuse_unnamed_zone
from uniques.read.rules import Rules
from uniques.read.wanted import Field, Wanted, names, numbered
from uniques.spark.engine import APPROX_ERROR
from uniques.spark.settings import callers_zone
from uniques.transforms.count_distinct import count_distinct
from uniques.transforms.distinct import distinct_rows
from uniques.transforms.funnel import funnel_counts
from uniques.transforms.survivors import either_side, mark_survivors
from uniques.values.columns import distinct_names
from uniques.values.rules import RECORDS, STEP, UNIQUES, WEIGHT

Columns = str | Sequence[str]
_PLACE = "_uniques_place"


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

    A metric is `NAME=COLS [WHERE SQL]`. Its SQL, like `where`, is run by Spark as it stands.
    """
    if bool(time) != bool(every):
        raise UsageError("time and every go together, as in time='ordered', every='day'.")
    given = {"id": ids, "by": by or None, "every": every, "totals": totals, "metric": metrics, "top": top}
    options = parse(CountOptions, given)
    wanted, grouping = wanted_visits(options, time)
    conditions = {condition.name: condition.sql for condition in wanted.conditions}
    records = _read(_filtered(frame, where), wanted, _rules(null, tz, time_format), conditions)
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
    """Period, groups, `step` and `uniques`, sorted. Each step, like `where`, is run by Spark as it stands."""
    check_step_count(1 if isinstance(steps, str) else len(steps))
    given = {"id": ids, "by": by or None, "every": every, "totals": totals, "top": top, "within": within}
    options = parse(FunnelOptions, given)
    fields, grouping = counted_fields(options, time)
    wanted = Wanted((*fields, Field(INSTANT, time, "instant")), (tuple(grouping.ids),))
    conditions = {f"step{index}": step for index, step in enumerate(steps)}
    events = _read(_filtered(frame, where), wanted, _rules(null, tz, time_format), conditions)
    counts = funnel_counts(events, grouping, INSTANT, list(conditions), options.within)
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
    records = with_fields(placed, Wanted(keys + rank), _rules(null, tz, time_format), keeping=placed.columns)
    marked = mark_survivors(records, names(keys), _PLACE, keep.lower() == "last", rank[0].name if rank else None)
    return either_side(marked, True, [quoted(name) for name in frame.columns], [_PLACE])


def _read(frame: DataFrame, wanted: Wanted, rules: Rules, conditions: Mapping[str, str | Column]) -> DataFrame:
    """The conditions, each true or false, and the wanted fields."""
    refuse_unnamed_zone(frame, wanted, rules, callers_zone(frame.sparkSession))
    # Under names of our own while the caller's columns are there.
    holds = {
        f"_uniques_{name}": F.when(F.expr(condition) if isinstance(condition, str) else condition, True).otherwise(
            False
        )
        for name, condition in conditions.items()
    }
    records = with_fields(frame.withColumns(holds) if holds else frame, wanted, rules, keeping=list(holds))
    records = records.toDF(*conditions, *records.columns[len(holds) :])
    return records.where(wanted.required_sql) if wanted.required_sql else records


def _rules(null: Columns, tz: str | None = None, time_format: str | None = None) -> Rules:
    return parse(Rules, {"null": null, "tz": tz, "time_format": time_format})


def _filtered(frame: DataFrame, where: str | Column | None) -> DataFrame:
    return frame if where is None else frame.where(where)
