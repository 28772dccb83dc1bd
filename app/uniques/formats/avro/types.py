"""The Arrow types of Avro's values: those that Spark gives them."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

import pyarrow as pa

from uniques.formats.typed import FIELD_ID

_PLAIN = {
    "null": pa.null(),
    "boolean": pa.bool_(),
    "int": pa.int32(),
    "long": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "bytes": pa.binary(),
    "string": pa.string(),
    "enum": pa.string(),
}
_UNITS = {"millis": "ms", "micros": "us", "nanos": "ns"}
_LOGICAL = {
    "date": pa.date32(),
    **{f"timestamp-{name}": pa.timestamp(unit, "UTC") for name, unit in _UNITS.items()},
    **{f"local-timestamp-{name}": pa.timestamp(unit) for name, unit in _UNITS.items()},
}


@dataclass(frozen=True)
class AvroType:
    arrow: pa.DataType
    # What Arrow needs done to fastavro's value first, if anything.
    prepare: Callable[[Any], Any] | None = None

    def of(self, value: Any) -> Any:
        return value if value is None or not self.prepare else self.prepare(value)


_AS_TEXT = AvroType(
    pa.string(), lambda value: json.dumps(value, default=str) if isinstance(value, dict | list | bool) else str(value)
)


def columns_of(record: dict[str, Any]) -> tuple[pa.Schema, dict[str, AvroType]]:
    types = _fields(record, {})
    return pa.schema(_arrow_fields(record, types)), types


def _arrow_fields(record: dict[str, Any], types: dict[str, AvroType]) -> list[pa.Field]:
    ids = {field["name"]: {FIELD_ID: str(field["field-id"])} for field in record["fields"] if "field-id" in field}
    return [pa.field(name, kind.arrow, metadata=ids.get(name)) for name, kind in types.items()]


def _fields(record: dict[str, Any], named: dict[str, AvroType]) -> dict[str, AvroType]:
    return {field["name"]: _type(field["type"], named) for field in record["fields"]}


def _type(schema: Any, named: dict[str, AvroType]) -> AvroType:
    """Text stands in for what Arrow and Spark have no type for: a choice of types, or a record within itself."""
    if isinstance(schema, list):
        choices = [_type(each, named) for each in schema if each != "null"]
        return choices[0] if len(choices) == 1 else _AS_TEXT
    if isinstance(schema, str):
        return AvroType(_PLAIN[schema]) if schema in _PLAIN else named.get(schema, _AS_TEXT)
    found = _complex_type(schema, named)
    if "name" in schema:
        named[schema["name"]] = found
    return found


def _complex_type(schema: dict[str, Any], named: dict[str, AvroType]) -> AvroType:
    kind, logical = schema["type"], schema.get("logicalType")
    if logical in _LOGICAL and kind in ("int", "long"):
        return AvroType(_LOGICAL[logical])
    if logical == "decimal" and schema["precision"] <= 38:
        return AvroType(pa.decimal128(schema["precision"], schema.get("scale", 0)))
    if logical in ("decimal", "time-millis", "time-micros") or (logical, kind) == ("uuid", "string"):
        return _AS_TEXT
    if (logical, kind) == ("uuid", "fixed"):
        return AvroType(pa.string(), lambda value: str(UUID(bytes=value) if isinstance(value, bytes) else value))
    if kind == "record":
        fields = _fields(schema, named)
        arrow = pa.struct(_arrow_fields(schema, fields))
        return AvroType(arrow, lambda row: {name: each.of(row[name]) for name, each in fields.items()})
    if (logical, kind) == ("map", "array"):
        # Iceberg's map with keys that are not text.
        key, value = (_type(field["type"], named) for field in schema["items"]["fields"])
        arrow = pa.map_(key.arrow, value.arrow)
        return AvroType(arrow, lambda pairs: [(key.of(pair["key"]), value.of(pair["value"])) for pair in pairs])
    if kind == "array":
        item = _type(schema["items"], named)
        return AvroType(pa.list_(item.arrow), lambda items: list(map(item.of, items)))
    if kind == "map":
        item = _type(schema["values"], named)
        return AvroType(pa.map_(pa.string(), item.arrow), lambda pairs: [(key, item.of(pairs[key])) for key in pairs])
    return AvroType(pa.binary(schema["size"])) if kind == "fixed" else _type(kind, named)
