"""Whole typed rows, in the one type that Spark is to carry them in."""

from collections.abc import Collection, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from uniques.errors import DataError
from uniques.formats.nested import changed, inner_fields, innermost, with_inner
from uniques.values.typed import spelt


def fitted(values: pa.Array, kind: pa.DataType) -> pa.Array:
    """The fields that the values lack are missing, and times are text where `kind` has text. Nothing else changes."""
    if pa.types.is_null(values.type):
        return pa.nulls(len(values), kind)
    if pa.types.is_timestamp(values.type) and kind == pa.string():
        return spelt(values, "").view(kind)
    own, wanted = inner_fields(values.type), inner_fields(kind)
    if not own or values.type == kind:
        # Nanoseconds are dropped here. See `with_nanoseconds`.
        return values.cast(kind, safe=getattr(values.type, "unit", None) != "ns")
    names, own_names = [field.name for field in wanted], [field.name for field in own]
    by_name = pa.types.is_struct(kind) and names != own_names

    def inner(arrays: list[pa.Array]) -> list[pa.Array]:
        if by_name:
            arrays = [arrays[own_names.index(name)] if name in own_names else pa.nulls(len(values)) for name in names]
        return [fitted(array, field.type) for array, field in zip(arrays, wanted, strict=True)]

    return with_inner(values, inner, names)


def is_part_of(kind: pa.DataType, other: pa.DataType) -> bool:
    """Whether the other is this type, perhaps with more fields in its structs, or in another order."""
    if pa.types.is_struct(kind) and pa.types.is_struct(other):
        theirs = {field.name: field.type for field in other}
        return kind == other or all(
            field.name in theirs and is_part_of(field.type, theirs[field.name]) for field in kind
        )
    if kind.id != other.id or not inner_fields(kind):
        return bool(kind == other)
    return all(is_part_of(a.type, b.type) for a, b in zip(inner_fields(kind), inner_fields(other), strict=True))


def with_nanoseconds(batch: pa.RecordBatch) -> Iterator[str]:
    """The columns with a time that Spark cannot hold, since its timestamps end at microseconds."""
    found = []

    def note(times: pa.Array) -> pa.Array:
        ticks = times.view(pa.int64())
        found.append(pc.any(pc.not_equal(pc.multiply(pc.divide(ticks, 1000), 1000), ticks)).as_py())
        return times

    for field, values in zip(batch.schema, batch.columns, strict=True):
        changed(values, [note if _is_in_nanoseconds(each.type) else None for each in innermost(field)])
        if any(found):
            yield field.name
        found.clear()


def times_as_text(record: pa.DataType, columns: Collection[str]) -> pa.DataType:
    """The record's type, with text in place of each timestamp in these columns."""

    def retyped(field: pa.Field) -> pa.Field:
        changes = [_as_text if pa.types.is_timestamp(each.type) else None for each in innermost(field)]
        return field.with_type(changed(pa.nulls(0, field.type), changes).type)

    return pa.struct([retyped(field) if field.name in columns else field for field in record]) if columns else record


def carried(batch: pa.RecordBatch, kind: pa.DataType) -> pa.Array:
    try:
        return fitted(batch.to_struct_array(), kind)
    except pa.ArrowException as error:
        raise DataError(f"Spark cannot carry its rows unchanged ({error}).") from error


def _as_text(times: pa.Array) -> pa.Array:
    return times.cast(pa.string())


def _is_in_nanoseconds(kind: pa.DataType) -> bool:
    return bool(pa.types.is_timestamp(kind) and kind.unit == "ns")
