"""Avro container files, with the types that Spark gives their values."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any

import pyarrow as pa

from uniques.errors import DataError, UsageError
from uniques.formats.reading import Reading
from uniques.formats.records import Block, Shape
from uniques.formats.typed import TypedBlock, leaf, leaves, portable
from uniques.values.columns import find_column

_BATCH_ROWS, _BATCH_BYTES = 32_768, 4 << 20
_SYNC_BYTES, _SEARCH_BYTES = 16, 1 << 20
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
class _Type:
    arrow: pa.DataType
    # What Arrow needs done to fastavro's value first, if anything.
    prepare: Callable[[Any], Any] | None = None

    def of(self, value: Any) -> Any:
        return value if value is None or not self.prepare else self.prepare(value)


_AS_TEXT = _Type(
    pa.string(), lambda value: json.dumps(value, default=str) if isinstance(value, dict | list | bool) else str(value)
)


class AvroReader:
    def __init__(self, stream: IO[bytes], _: Reading, columns: Sequence[str]) -> None:
        try:
            import fastavro  # noqa: PLC0415 - an extra
        except ImportError:
            raise UsageError("Avro needs the extra: pip install '.[avro]' in the project's folder.") from None
        self.stream, self.size = stream, stream.seek(0, os.SEEK_END)
        stream.seek(0)
        try:
            self.blocks: Any = fastavro.block_reader(stream)
            schema: Any = self.blocks.writer_schema
            if not isinstance(schema, dict) or schema["type"] != "record":
                raise DataError("its Avro values are not records, so it has no columns.")
            self.types = _fields(schema, {})
        except DataError:
            raise
        # Each codec's library has errors of its own.
        except Exception as error:
            raise DataError(f"it is cut, damaged or not Avro ({error!r})") from error
        fields = [pa.field(name, kind.arrow) for name, kind in self.types.items()]
        paths = list(leaves(fields))
        names = [".".join(path) for path in paths]
        self.paths = [paths[find_column(column, names)] for column in columns]
        self.shape, self.record_type = Shape("avro", columns=names), pa.struct(portable(fields))

    def read(self, start: int, end: int | None, every_column: bool) -> Iterator[Block]:
        """The rows of the blocks that start within a range of the file's bytes."""
        wanted = list(dict.fromkeys(path[0] for path in self.paths)) or list(islice(self.types, 1))
        try:
            for rows in self._rows(start, self.size if end is None else min(end, self.size)):
                names = list(self.types) if every_column else wanted
                batch = pa.RecordBatch.from_arrays([self._column(rows, name) for name in names], names)
                yield TypedBlock.of([leaf(batch, path) for path in self.paths], batch)
        except DataError:
            raise
        except Exception as error:
            raise DataError(f"its Avro data is cut or damaged, or cannot be read ({error!r})") from error

    def _column(self, rows: list[Any], name: str) -> pa.Array:
        kind, values = self.types[name], [row[name] for row in rows]
        return pa.array(list(map(kind.of, values)) if kind.prepare else values, kind.arrow)

    def _rows(self, start: int, end: int) -> Iterator[list[Any]]:
        position = self.stream.seek(self._first_block(start))
        rows: list[Any] = []
        size = 0
        while position < end:
            if (block := next(self.blocks, None)) is None:
                raise EOFError("it ends within a block")
            rows += block
            if block.bytes_.read(1):
                raise ValueError("a block holds more than it declares")
            position, size = self.stream.tell(), size + block.bytes_.tell()
            if rows and (len(rows) >= _BATCH_ROWS or size >= _BATCH_BYTES or position >= end):
                yield rows
                rows, size = [], 0

    def _first_block(self, start: int) -> int:
        """Each block follows a marker, which also ends the header."""
        after_header = self.stream.tell()
        if start <= after_header:
            return after_header
        self.stream.seek(after_header - _SYNC_BYTES)
        marker = self.stream.read(_SYNC_BYTES)
        for offset in range(start - _SYNC_BYTES, self.size, _SEARCH_BYTES):
            self.stream.seek(offset)
            if (found := self.stream.read(_SEARCH_BYTES + _SYNC_BYTES).find(marker)) >= 0:
                return offset + found + _SYNC_BYTES
        return self.size


def _fields(record: dict[str, Any], named: dict[str, _Type]) -> dict[str, _Type]:
    return {field["name"]: _type(field["type"], named) for field in record["fields"]}


def _type(schema: Any, named: dict[str, _Type]) -> _Type:
    """Text stands in for what Arrow and Spark have no type for: a choice of types, or a record within itself."""
    if isinstance(schema, list):
        choices = [_type(each, named) for each in schema if each != "null"]
        return choices[0] if len(choices) == 1 else _AS_TEXT
    if isinstance(schema, str):
        return _Type(_PLAIN[schema]) if schema in _PLAIN else named.get(schema, _AS_TEXT)
    found = _complex_type(schema, named)
    if "name" in schema:
        named[schema["name"]] = found
    return found


def _complex_type(schema: dict[str, Any], named: dict[str, _Type]) -> _Type:
    kind, logical = schema["type"], schema.get("logicalType")
    if logical in _LOGICAL and kind in ("int", "long"):
        return _Type(_LOGICAL[logical])
    if logical == "decimal" and schema["precision"] <= 38:
        return _Type(pa.decimal128(schema["precision"], schema.get("scale", 0)))
    if logical in ("decimal", "time-millis", "time-micros") or (logical, kind) == ("uuid", "string"):
        return _AS_TEXT
    if kind == "record":
        fields = _fields(schema, named)
        arrow = pa.struct({name: each.arrow for name, each in fields.items()})
        return _Type(arrow, lambda row: {name: each.of(row[name]) for name, each in fields.items()})
    if kind == "array":
        item = _type(schema["items"], named)
        return _Type(pa.list_(item.arrow), lambda items: list(map(item.of, items)))
    if kind == "map":
        item = _type(schema["values"], named)
        return _Type(pa.map_(pa.string(), item.arrow), lambda pairs: [(key, item.of(pairs[key])) for key in pairs])
    return _Type(pa.binary(schema["size"])) if kind == "fixed" else _type(kind, named)
