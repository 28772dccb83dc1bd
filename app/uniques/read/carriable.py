"""Whole records with values of types that Spark lacks: durations in other units, times of day, very long decimals."""

from functools import partial

import pyarrow as pa

from uniques.errors import DataError
from uniques.formats.nested import changed, innermost

_MAX_DIGITS = 38


def carriable(record: pa.DataType) -> pa.DataType:
    """Durations are in microseconds, and the others are text."""
    kinds = [_in_spark(field.type) for field in innermost(pa.field("", record))]
    return changed(pa.nulls(0, record), [kind and partial(_empty, kind) for kind in kinds]).type


def refuse_finer_durations(batch: pa.RecordBatch) -> None:
    for field, values in zip(batch.schema, batch.columns, strict=True):
        try:
            changed(values, [_exactly if each.type == pa.duration("ns") else None for each in innermost(field)])
        except pa.ArrowInvalid:
            raise DataError(
                f"column {field.name!r} has durations with nanoseconds, which Spark cannot hold. "
                "Round them to microseconds, or give them as numbers."
            ) from None


def _in_spark(kind: pa.DataType) -> pa.DataType | None:
    if pa.types.is_duration(kind) and kind.unit != "us":
        return pa.duration("us")
    is_long = pa.types.is_decimal(kind) and kind.precision > _MAX_DIGITS
    return pa.string() if is_long or pa.types.is_time(kind) else None


def _empty(kind: pa.DataType, _: pa.Array) -> pa.Array:
    return pa.nulls(0, kind)


def _exactly(durations: pa.Array) -> pa.Array:
    return durations.cast(pa.duration("us"))
