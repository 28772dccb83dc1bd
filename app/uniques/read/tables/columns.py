"""A table's columns, and how each is found in a file that was written when they had other names or types."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa

from uniques.errors import DataError
from uniques.formats.nested import inner_fields, with_inner
from uniques.formats.typed import FIELD_ID
from uniques.values.typed import spelt, uuid_texts

_ORCS_FIELD_ID = b"iceberg.id"
# A column's type may have been widened within one of these. Any other difference is a fault.
_FAMILIES = (
    (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal),
    (pa.types.is_date, pa.types.is_timestamp),
    (pa.types.is_struct,),
    (pa.types.is_map,),
    (pa.types.is_list, pa.types.is_large_list, pa.types.is_fixed_size_list),
)
_BYTES = (pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary(), pa.binary_view())


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    type: pa.DataType
    # A struct's fields, a map's key and value, or a list's element.
    inner: tuple["Column", ...] = ()
    # Files that number their columns are asked for this number, and others for these names.
    id: int | None = None
    stored_names: tuple[str, ...] = ()
    ignores_case: bool = False
    # Its value in the files from before it was added.
    default: pa.Scalar | None = None
    # The table's name for its type, if we cannot read that. Only a run that wants the column fails.
    unreadable: str | None = None


# The values that all rows of a file have, by its partition.
Constants = Mapping[Column, pa.Scalar]


def struct_of(columns: Sequence[Column]) -> pa.DataType:
    return pa.struct([(column.name, column.type) for column in columns])


def stored_at(column: Column, stored: Sequence[pa.Field], constants: Constants) -> int | None:
    """Which of a file's fields holds the column, if any does."""
    ids = [_id(field) for field in stored]
    if column.id is not None and any(each is not None for each in ids):
        return ids.index(column.id) if column.id in ids else None
    if column in constants:
        return None
    found = [index for index, field in enumerate(stored) if field.name in column.stored_names]
    if column.ignores_case and not found:
        names = {name.lower() for name in column.stored_names}
        found = [index for index, field in enumerate(stored) if field.name.lower() in names]
    if found[1:]:
        raise DataError(f"it has several columns that could be {column.name!r}.")
    return found[0] if found else None


def is_numbered(stored: Sequence[pa.Field]) -> bool:
    return any(_id(field) is not None for field in stored)


def absent(column: Column, count: int, constants: Constants) -> pa.Array:
    """The values of a column that a file does not hold."""
    value = constants.get(column, column.default)
    return pa.nulls(count, column.type) if value is None else pa.repeat(value, count)


def conformed(values: pa.Array, declared: pa.Field, column: Column, constants: Constants) -> pa.Array:
    """A file's values, with the names and types that the table has for them today."""
    if column.unreadable:
        raise DataError(f"its column {column.name!r} is of the type {column.unreadable}, which cannot be read.")
    if pa.types.is_null(column.type) or pa.types.is_null(values.type):
        return pa.nulls(len(values), column.type)
    if not column.inner or not _are_alike(values.type, column.type):
        return _cast(values, column)
    stored = inner_fields(declared.type)
    is_struct = pa.types.is_struct(column.type)

    def inner(arrays: list[pa.Array]) -> list[pa.Array]:
        places = [stored_at(each, stored, constants) for each in column.inner] if is_struct else range(len(stored))
        return [
            absent(each, len(values), constants) if at is None else conformed(arrays[at], stored[at], each, constants)
            for each, at in zip(column.inner, places, strict=True)
        ]

    return with_inner(values, inner, [each.name for each in column.inner])


def _cast(values: pa.Array, column: Column) -> pa.Array:
    values = values.dictionary_decode() if pa.types.is_dictionary(values.type) else getattr(values, "storage", values)
    kind = values.type
    if kind == column.type:
        return values
    if column.type == pa.string() and (kind == pa.binary(16) or pa.types.is_time(kind)):
        # Iceberg's UUID and time of day, which are text here.
        return uuid_texts(values) if kind == pa.binary(16) else spelt(values, column.name).view(pa.string())
    if column.type in _BYTES and (kind in _BYTES or pa.types.is_fixed_size_binary(kind)):
        return values.cast(pa.binary()).view(column.type)
    if not _are_alike(kind, column.type):
        raise DataError(f"its column {column.name!r} is {kind}, where the table has {column.type}.")
    # As in Spark, a column of microseconds drops a file's nanoseconds.
    return values.cast(column.type, safe=getattr(kind, "unit", None) != "ns")


def _are_alike(one: pa.DataType, other: pa.DataType) -> bool:
    return any(all(any(holds(kind) for holds in family) for kind in (one, other)) for family in _FAMILIES)


def _id(field: pa.Field) -> int | None:
    said = field.metadata or {}
    found = said.get(FIELD_ID) or said.get(_ORCS_FIELD_ID)
    return None if found is None else int(found)
