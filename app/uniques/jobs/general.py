"""`count` and `distinct`, over any format. The classic jobs are presets of these."""

from dataclasses import dataclass

from uniques.context import Context
from uniques.errors import UsageError
from uniques.formats.registry import time_column
from uniques.jobs.apis import api
from uniques.read.columns import Field, names, numbered
from uniques.read.files.scan import Scan
from uniques.transforms.counts import APPROX_ERROR, PERIOD, RECORDS, UNIQUES, in_order
from uniques.values.columns import distinct_names, fold
from uniques.write.answer import Answer


@dataclass(frozen=True)
class Preset:
    """What a job assumes where the user says nothing."""

    format: str | None = None
    id: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    # A group that a record must have, as it must have an id.
    required_group: str | None = None
    measures: tuple[str, ...] = (UNIQUES, RECORDS)


_NO_PRESET = Preset()


def count(context: Context, preset: Preset = _NO_PRESET) -> Answer:
    options = context.options
    if options.approx and options.api == "rdd":
        raise UsageError("--approx needs --api dataframe.")
    ids, by, period = (
        numbered("id", options.id or preset.id),
        numbered("by", options.by or preset.by),
        _period(context, preset),
    )
    required = (names(ids), *((group.name,) for group in by if fold(group.column) == preset.required_group))
    scan = context.read(context.extract(ids + by + period, preset.format, required=required))

    spark = api(context, scan)
    counts = spark.count_distinct(names(ids), names(period + by))
    totals = spark.count_distinct(names(ids), names(period)) if options.totals else None
    rows = in_order(counts, names(period), names(by), totals).select(*names(period + by), *preset.measures)
    if options.approx:
        scan.ledger["approx"] = {
            "relative_standard_error": APPROX_ERROR,
            "error_bound": 2 * APPROX_ERROR,
            "confidence": 0.95,
        }
    shown = distinct_names([*names(period), *(group.column for group in by)], preset.measures)
    return Answer(rows.toDF(*shown), scan.ledger, scan)


def distinct(context: Context, preset: Preset = _NO_PRESET) -> Answer:
    ids, scan = read_ids(context, preset)
    values = api(context, scan).distinct(names(ids)).orderBy(*names(ids))
    return Answer(values.toDF(*distinct_names([field.column for field in ids])), scan.ledger, scan)


def read_ids(context: Context, preset: Preset) -> tuple[tuple[Field, ...], Scan]:
    ids = numbered("id", context.options.id or preset.id)
    return ids, context.read(context.extract(ids, preset.format, required=(names(ids),)))


def _period(context: Context, preset: Preset) -> tuple[Field, ...]:
    options = context.options
    if not options.every:
        if options.time:
            raise UsageError("--time needs --every hour, day, week or month.")
        return ()
    column = options.time or time_column(options.format or preset.format)
    if not column:
        raise UsageError("--every needs --time COL, the column that holds the time.")
    return (Field(PERIOD, column.strip(), options.every),)
