"""The general jobs as transforms on a DataFrame that the caller already has, by the same rules as for files."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from uniques.commands import parse_options
from uniques.errors import DataError, UsageError
from uniques.spark.shipping import shipped
from uniques.transforms.counts import PERIOD, RECORDS, UNIQUES, count_groups, in_order
from uniques.transforms.survivors import SURVIVES, all_missing, by_rank, mark_survivors
from uniques.values.columns import distinct_names, find_column
from uniques.values.periods import period_labels
from uniques.values.ranks import ranks
from uniques.values.rules import MISSING, WHITE_SPACE
from uniques.values.times import check_time_format, parse_times, time_zone

Columns = str | Sequence[str]
_PLACE, _RANK = "_uniques_place", "_uniques_rank"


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
    options = parse_options({"id": ids, "by": by or None, "every": every, "null": null})
    if bool(time) != bool(every):
        raise UsageError("time and every go together, as in time='ordered', every='day'.")
    identity, groups = _keys(frame, "id", options.id, options.null), _keys(frame, "by", options.by, options.null)
    times = {PERIOD: _cleaned(_as_text(frame, time), options.null)} if time else {}
    records = _select(_filtered(frame, where), identity | groups | times).where(~all_missing(list(identity)))
    if options.every:
        records = _in_tasks(
            records, partial(_label_periods, options.every, tz, time_format), records.schema, tz, time_format
        )
    count = partial(count_groups, records, list(identity), weight=F.lit(1), approx=approx)
    counts = in_order(count([*times, *groups]), list(times), list(groups), count(list(times)) if totals else None)
    return counts.toDF(*distinct_names([*times, *options.by], [UNIQUES, RECORDS]))


def distinct_values(
    frame: DataFrame, ids: Columns, *, where: str | Column | None = None, null: Columns = ()
) -> DataFrame:
    """The distinct values of the columns, as trimmed text, sorted."""
    options = parse_options({"id": ids, "null": null})
    identity = _keys(frame, "id", options.id, options.null)
    values = _select(_filtered(frame, where), identity).where(~all_missing(list(identity)))
    return values.distinct().orderBy(*identity).toDF(*distinct_names(options.id))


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
    options = parse_options({"key": key, "keep": keep, "null": null})
    keys = _keys(frame, "_uniques_key", options.key, options.null)
    records = _filtered(frame, where).withColumns({**keys, _PLACE: F.monotonically_increasing_id()})
    latest: list[Column] = []
    if column := keep.partition(":")[2].strip():
        value = _column(frame, column)
        if isinstance(frame.select(value).schema[0].dataType, T.StringType):
            records, latest = _with_ranks(records, _cleaned(value, options.null), tz, time_format)
        elif frame.select(value).dtypes[0][1] in ("float", "double"):
            latest = [F.when(~F.isnan(value), value)]
        else:
            latest = [value]
    marked = mark_survivors(records, list(keys), _PLACE, keep.lower() == "last", latest)
    return marked.where(SURVIVES).orderBy(_PLACE).select(*(_quoted(name) for name in frame.columns))


def _with_ranks(
    records: DataFrame, text: Column, tz: str | None, pattern: str | None
) -> tuple[DataFrame, list[Column]]:
    """Text compares as instants if all of it reads as times, and else as numbers."""
    with_text = records.withColumn(_RANK, text)
    rank = T.StructType([T.StructField("time", T.LongType()), T.StructField("number", T.StringType())])
    schema = T.StructType([*records.schema, T.StructField(_RANK, rank)])
    ranked = _in_tasks(with_text, partial(_rank, tz, pattern), schema, tz, pattern)
    return by_rank(ranked, _RANK)


def _quoted(*path: str) -> Column:
    return F.col(".".join("`" + name.replace("`", "``") + "`" for name in path))


def _paths(schema: T.StructType) -> Iterator[tuple[str, ...]]:
    yield from ((field.name,) for field in schema)
    for field in schema:
        if isinstance(field.dataType, T.StructType):
            yield from ((field.name, *path) for path in _paths(field.dataType))


def _column(frame: DataFrame, name: str) -> Column:
    paths = list(_paths(frame.schema))
    return _quoted(*paths[find_column(name, [".".join(path) for path in paths])])


def _cleaned(value: Column, nulls: Sequence[str]) -> Column:
    # Spark's `trim` takes only the plain space.
    text = F.btrim(value.cast("string"), F.lit(WHITE_SPACE))
    return F.when(~text.isin(*MISSING, *(marker.strip(WHITE_SPACE) for marker in nulls)), text)


def _keys(frame: DataFrame, prefix: str, names: Sequence[str], nulls: Sequence[str]) -> dict[str, Column]:
    return {f"{prefix}{index}": _cleaned(_as_text(frame, name), nulls) for index, name in enumerate(names)}


def _as_text(frame: DataFrame, name: str) -> Column:
    value = _column(frame, name)
    kind = frame.select(value).dtypes[0][1]
    if kind == "timestamp":
        # A plain cast would print it in the session's zone.
        utc = F.expr("TIMESTAMP_NTZ'1970-01-01'") + F.expr("INTERVAL '0.000001' SECOND") * F.unix_micros(value)
        return F.concat(utc.cast("string"), F.lit("Z"))
    if kind in ("float", "double"):
        # As for Parquet files: NaN is missing, and 1.4e9 is 1400000000.
        whole = (value == F.rint(value)) & (F.abs(value) < 2.0**63)
        return F.when(whole, value.cast("long").cast("string")).when(~F.isnan(value), value.cast("string"))
    return value


def _select(frame: DataFrame, columns: dict[str, Column]) -> DataFrame:
    return frame.select(*(column.alias(name) for name, column in columns.items()))


def _filtered(frame: DataFrame, where: str | Column | None) -> DataFrame:
    return frame if where is None else frame.where(where)


def _in_tasks(frame: DataFrame, function: Any, schema: T.StructType, tz: str | None, pattern: str | None) -> DataFrame:
    """Times are read by the same Arrow code as in files."""
    if tz:
        time_zone(tz)
    if pattern:
        check_time_format(pattern)
    with shipped(frame.sparkSession):
        return frame.mapInArrow(function, schema)


def _label_periods(every: str, tz: str | None, pattern: str | None, batches: Iterator[Any]) -> Iterator[Any]:
    for batch in batches:
        text = batch[PERIOD].cast(pa.string())
        times = parse_times(text, tz, pattern)
        if not times.valid.all():
            example = text.filter(pa.array(~times.valid))[0].as_py()
            raise DataError(f"{example!r} is no time. Filter such rows out first, or give time_format.")
        yield batch.set_column(batch.num_columns - 1, PERIOD, period_labels(times, every))


def _rank(tz: str | None, pattern: str | None, batches: Iterator[Any]) -> Iterator[Any]:
    for batch in batches:
        text = batch[_RANK].cast(pa.string())
        values, bad = ranks(text, tz, pattern)
        if bad.any():
            raise DataError(f"{text.filter(pa.array(bad))[0].as_py()!r} is neither a time nor a number.")
        yield batch.set_column(batch.num_columns - 1, _RANK, values)
