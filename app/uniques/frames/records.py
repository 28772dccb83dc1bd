"""Transforms that give values and records, not counts of ids."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from uniques.frames.reading import Names, read_rows, spark_frame
from uniques.jobs.check import CheckOptions
from uniques.jobs.counting import CountOptions
from uniques.jobs.dedup import DROPPED, MOMENT, DedupOptions, ranked_by
from uniques.options import parse
from uniques.plan.wanted import Wanted, names, numbered
from uniques.read.frames import whole_row
from uniques.runner import run
from uniques.transforms.compare import count_sides, on_one_side
from uniques.transforms.distinct import distinct_rows
from uniques.transforms.gaps import RUN, Gaps, numbered_runs
from uniques.transforms.ranks import compared_lazily, kinds_of
from uniques.transforms.repeats import faulty_keys, most_first
from uniques.transforms.survivors import SURVIVES, marked_by_window
from uniques.values.columns import distinct_names
from uniques.values.rules import RECORDS, SIDE, WEIGHT

_PLACE = "_uniques_place"


def distinct_values(frame: DataFrame, ids: Names, *, where: str | Column | None = None, null: Names = ()) -> DataFrame:
    """The distinct values of the columns, as trimmed text, sorted."""
    columns = parse(CountOptions, {"id": ids}).id
    identity = numbered("id", columns)
    records = read_rows(frame, Wanted(identity, required=(names(identity),)), where, {"null": null})
    return distinct_rows(records, names(identity)).toDF(*distinct_names(columns))


def repeated_keys(frame: DataFrame, key: Names, *, where: str | Column | None = None, null: Names = ()) -> DataFrame:
    """The rows of `check`: each key that is repeated or missing, with its `records`, the most first."""
    columns = parse(CheckOptions, {"key": key}).key
    keys = numbered("key", columns)
    records = read_rows(frame, Wanted(keys), where, {"null": null}).withColumn(WEIGHT, F.lit(1))
    return most_first(faulty_keys(records, names(keys)), names(keys)).toDF(*distinct_names(columns, [RECORDS]))


def compare(a: DataFrame, b: DataFrame, ids: Names, *, listed: bool = False, null: Names = ()) -> DataFrame:
    """`side` and `uniques` of `both`, `only_a` and `only_b`. If `listed`, the side and each id that only one has."""
    columns = parse(CountOptions, {"id": ids}).id
    identity = numbered("id", columns)
    of_a, of_b = (read_rows(frame, Wanted(identity, (names(identity),)), None, {"null": null}) for frame in (a, b))
    if listed:
        return on_one_side(of_a, of_b, names(identity)).toDF(*distinct_names([SIDE, *columns]))
    return count_sides(of_a, of_b, names(identity))


def dedup_records(
    frame: DataFrame,
    key: Names,
    keep: str = "first",
    *,
    or_key: str | Sequence[Names] = (),
    max_group: int | None = None,
    within: str | timedelta | None = None,
    time: str | None = None,
    drop: str | None = None,
    where: str | Column | None = None,
    null: Names = (),
    tz: str | None = None,
    time_format: str | None = None,
    decimal: str | None = None,
) -> DataFrame:
    """One row for each key, unchanged, in the frame's order. Sort a frame first if its order is not fixed.

    With `or_key` the rows are computed at once and cached, since the data decides how many rounds linking takes.
    """
    given: dict[str, Any] = {"key": key, "keep": keep, "or_key": or_key, "max_group": max_group}
    given |= {"within": within, "time": time, "drop": drop}
    rules: dict[str, Any] = {"null": null, "tz": tz, "time_format": time_format, "decimal": decimal}
    options = parse(DedupOptions, given)
    whole = whole_row(spark_frame(frame))
    if options.or_key:
        frame, text = (frame, where) if isinstance(where, str | None) else (frame.where(where), None)
        linked: DataFrame = run("dedup", frame, where=text, **given, **rules).frame
        return linked
    placed = frame.withColumn(_PLACE, F.monotonically_increasing_id())
    records = read_rows(placed, options.wanted(None), where, rules, placed.columns)
    keys, ranks = names(options.keys[0]), names(ranked_by(keep))
    if options.within is not None:
        records, keys = numbered_runs(records, Gaps(keys, MOMENT, options.within), _PLACE), (RUN,)
    records = kinds_of(records, ranks).hint("broadcast").crossJoin(records) if ranks else records
    values = [value for rank in ranks for value in compared_lazily(rank)]
    marked = marked_by_window(records, keys, _PLACE, keep.lower() == "last", values)
    marked = marked.where(~F.col(DROPPED)) if drop else marked
    return marked.where(SURVIVES).select(*whole, _PLACE).orderBy(_PLACE).drop(_PLACE)
