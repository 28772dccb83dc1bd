"""An Iceberg table's columns, from the JSON of its schema."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import time
from typing import Any
from uuid import UUID

import pyarrow as pa

from uniques.read.tables.columns import Column, struct_of
from uniques.read.tables.values import decimal_type, from_text
from uniques.values.typed import spelt

_TYPES = {
    **dict.fromkeys(("string", "uuid", "time"), pa.string()),
    **dict.fromkeys(("binary", "fixed"), pa.binary()),
    "boolean": pa.bool_(),
    "int": pa.int32(),
    "long": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us"),
    "timestamptz": pa.timestamp("us", "UTC"),
    "timestamp_ns": pa.timestamp("ns"),
    "timestamptz_ns": pa.timestamp("ns", "UTC"),
    "unknown": pa.null(),
}
# By field id, the names under which files from before the table was Iceberg's have a column.
Names = Mapping[int, tuple[str, ...]]


def mapped_names(mapping: Sequence[dict[str, Any]]) -> Iterator[tuple[int, tuple[str, ...]]]:
    """From the table's schema.name-mapping.default."""
    for entry in mapping:
        yield entry.get("field-id", -1), tuple(entry["names"])
        yield from mapped_names(entry.get("fields") or ())


def iceberg_columns(struct: dict[str, Any], names: Names) -> tuple[Column, ...]:
    return tuple(
        _column(field["name"], field["type"], names, field["id"], field.get("initial-default"))
        for field in struct["fields"]
    )


def paths_by_id(columns: Sequence[Column]) -> Iterator[tuple[int | None, tuple[Column, ...]]]:
    """For each column and each field of a struct: the columns that lead to it, and itself."""
    for column in columns:
        yield column.id, (column,)
        if pa.types.is_struct(column.type):
            yield from ((number, (column, *path)) for number, path in paths_by_id(column.inner))


def partition_value(value: Any, kind: pa.DataType) -> pa.Scalar:
    """From a manifest, in which dates and timestamps are numbers."""
    if isinstance(value, time):
        return spelt(pa.array([value]), "").view(kind)[0]
    if kind == pa.string() and isinstance(value, bytes | UUID):
        return pa.scalar(str(UUID(bytes=value) if isinstance(value, bytes) else value))
    return pa.scalar(value, kind)


def _column(name: str, kind: Any, names: Names, number: int | None = None, default: Any = None) -> Column:
    known_by: dict[str, Any] = {"id": number, "stored_names": names.get(number or 0, ())}
    if isinstance(kind, str):
        if (arrow := _TYPES.get(kind.partition("[")[0]) or decimal_type(kind)) is None:
            return Column(name, pa.null(), unreadable=kind, **known_by)
        return Column(name, arrow, default=None if default is None else _default(default, arrow), **known_by)
    if kind["type"] == "struct":
        inner = iceberg_columns(kind, names)
        arrow = struct_of(inner)
    elif kind["type"] == "list":
        inner = (_column(name, kind["element"], names),)
        arrow = pa.list_(inner[0].type)
    else:
        inner = (_column(name, kind["key"], names), _column(name, kind["value"], names))
        arrow = pa.map_(inner[0].type, inner[1].type)
    return Column(name, arrow, inner, unreadable=None if default is None else f"{arrow} with a default", **known_by)


def _default(value: Any, kind: pa.DataType) -> pa.Scalar:
    if kind == pa.binary():
        return pa.scalar(bytes.fromhex(value))
    return from_text(value, kind) if isinstance(value, str) else pa.scalar(value, kind)
