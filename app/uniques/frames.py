"""The general jobs as transforms on a DataFrame that the caller already has, by the same rules as for files."""

from collections.abc import Sequence
from functools import partial

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.errors import UsageError
from uniques.jobs.counting import CountOptions, counted_fields
from uniques.jobs.dedup import DedupOptions, ranked_by
from uniques.options import parse
from uniques.read.convert import with_fields
from uniques.read.frames import quoted, refuse_unnamed_zone
from uniques.read.rules import Rules
from uniques.read.wanted import Wanted, names, numbered
from uniques.spark.engine import APPROX_ERROR
from uniques.spark.settings import callers_zone
from uniques.transforms.count_distinct import Grouping, count_distinct
from uniques.transforms.distinct import distinct_rows
from uniques.transforms.survivors import either_side, mark_survivors
from uniques.values.columns import distinct_names
from uniques.values.rules import RECORDS, UNIQUES, WEIGHT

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
    where: str | Column | None = None,
    null: Columns = (),
    tz: str | None = None,
    time_format: str | None = None,
) -> DataFrame:
    """Period, groups, `uniques` and `records`, sorted. With no ledger to enter it in, an unreadable time fails."""
    if bool(time) != bool(every):
        raise UsageError("time and every go together, as in time='ordered', every='day'.")
    options = parse(CountOptions, {"id": ids, "by": by or None, "every": every})
    identity, period, groups = counted_fields(options, time)
    wanted = Wanted(identity + period + groups, required=(names(identity),))
    rules = _rules(null, tz, time_format)
    refuse_unnamed_zone(frame, wanted, rules, callers_zone(frame.sparkSession))
    records = with_fields(_filtered(frame, where), wanted, rules)
    grouping = Grouping(names(identity), names(period), names(groups), totals)
    estimate = partial(F.approx_count_distinct, rsd=APPROX_ERROR) if approx else None
    counts = count_distinct(records.withColumn(WEIGHT, F.lit(1)), grouping, estimate=estimate)
    return counts.toDF(*distinct_names([*names(period), *options.by], [UNIQUES, RECORDS]))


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
    marked = mark_survivors(records, names(keys), _PLACE, keep.lower() == "last", *names(rank))
    return either_side(marked, True, [quoted(name) for name in frame.columns], [_PLACE])


def _rules(null: Columns, tz: str | None = None, time_format: str | None = None) -> Rules:
    return parse(Rules, {"null": null, "tz": tz, "time_format": time_format})


def _filtered(frame: DataFrame, where: str | Column | None) -> DataFrame:
    return frame if where is None else frame.where(where)
