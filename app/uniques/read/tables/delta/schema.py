"""A Delta table's columns, from the JSON of its schema."""

from typing import Any

import pyarrow as pa

from uniques.read.tables.columns import Column, struct_of
from uniques.read.tables.values import decimal_type

_TYPES = {
    "string": pa.string(),
    "binary": pa.binary(),
    "boolean": pa.bool_(),
    "byte": pa.int8(),
    "short": pa.int16(),
    "integer": pa.int32(),
    "long": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us", "UTC"),
    "timestamp_ntz": pa.timestamp("us"),
    "void": pa.null(),
}


def delta_columns(struct: dict[str, Any], mapping: str) -> tuple[Column, ...]:
    """`mapping` is the table's delta.columnMapping.mode: "none", "name" or "id"."""
    columns = []
    for field in struct["fields"]:
        said = field.get("metadata") or {}
        stored_name = field["name"] if mapping == "none" else said["delta.columnMapping.physicalName"]
        number = said["delta.columnMapping.id"] if mapping == "id" else None
        known_by = {"id": number, "stored_names": (stored_name,), "ignores_case": True}
        columns.append(_column(field["name"], field["type"], mapping, **known_by))
    return tuple(columns)


def _column(name: str, kind: Any, mapping: str, **known_by: Any) -> Column:
    if isinstance(kind, str):
        arrow = _TYPES.get(kind) or decimal_type(kind)
        return Column(name, arrow or pa.null(), unreadable=None if arrow else kind, **known_by)
    if kind["type"] == "udt":
        return _column(name, kind["sqlType"], mapping, **known_by)
    if kind["type"] == "array":
        element = _column(name, kind["elementType"], mapping)
        return Column(name, pa.list_(element.type), (element,), **known_by)
    if kind["type"] == "map":
        key, value = (_column(name, kind[part], mapping) for part in ("keyType", "valueType"))
        return Column(name, pa.map_(key.type, value.type), (key, value), **known_by)
    fields = delta_columns(kind, mapping)
    return Column(name, struct_of(fields), fields, **known_by)
