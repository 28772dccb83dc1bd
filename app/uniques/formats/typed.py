"""Records whose columns have types: the rows of Parquet and its kin, of tables and of DataFrames."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.errors import UsageError
from uniques.formats.reading import Reading
from uniques.formats.records import Block, Shape
from uniques.formats.whole import carried
from uniques.values.arrays import Ints
from uniques.values.columns import column_finder, fold

# Where Arrow keeps the number by which a table knows a column.
FIELD_ID = b"PARQUET:field_id"
_PLAINER = {pa.null(): pa.string(), pa.float16(): pa.float32(), pa.date64(): pa.date32()}
_PLAINER |= dict.fromkeys((pa.large_string(), pa.string_view()), pa.string())
_PLAINER |= dict.fromkeys((pa.large_binary(), pa.binary_view()), pa.binary())


@dataclass
class TypedBlock(Block):
    """Its `values` keep their types, and rows stand in for lines."""

    # What is at hand of each row: all its columns if whole records are wanted.
    batch: pa.RecordBatch

    @classmethod
    def of(cls, values: Sequence[pa.Array], batch: pa.RecordBatch) -> "TypedBlock":
        nowhere = np.zeros(len(batch), np.int64)
        return cls(b"", 0, nowhere, nowhere, list(values), np.zeros(len(batch), np.uint8), batch)

    def whole(self) -> pa.Array:
        return carried(self.batch, pa.struct(portable(self.batch.schema)))

    def shown(self, which: Ints) -> list[bytes]:
        rows = ({name: _shown(self.batch[name][row]) for name in self.batch.schema.names} for row in which.tolist())
        return [json.dumps(row, default=str, ensure_ascii=False).encode() for row in rows]

    def line_count(self) -> int:
        return len(self.reasons) * self.stands_for

    def lines_before(self, which: Ints) -> Ints:
        return which


class Extremes(NamedTuple):
    """What a file says of one column in one of its row groups."""

    # The least and the greatest value.
    ends: pa.Array
    has_nulls: bool


class TypedReader(ABC):
    """What the readers of Parquet, ORC and Avro share."""

    def __init__(self, format_name: str, schema: pa.Schema, reading: Reading, columns: Sequence[str]) -> None:
        """`schema` is that of the file's `batches`."""
        paths = list(leaves(schema))
        names = [".".join(path) for path in paths]
        own = set(map(fold, names))
        lacked = {column for column in reading.may_lack if fold(column) not in own and own <= reading.fullest}
        find = column_finder(names)
        self.paths = [() if column in lacked else paths[find(column)] for column in columns]
        self.shape, self.record_type = Shape(format_name, columns=names), pa.struct(portable(schema))

    # The file's columns as it declares them. Their metadata has the ids by which a table knows them.
    declared: pa.Schema

    @abstractmethod
    def batches(self, start: int, end: int | None, names: list[str] | None) -> Iterator[pa.RecordBatch]:
        """The rows of the pieces that start within a range of the file's bytes: at least these columns, or all."""

    def read(self, start: int, end: int | None, every_column: bool) -> Iterator[Block]:
        return map(self.block, self.batches(start, end, self.names(every_column)))

    def names(self, every_column: bool) -> list[str] | None:
        return None if every_column else list(dict.fromkeys(path[0] for path in self.paths if path))

    def block(self, batch: pa.RecordBatch) -> Block:
        return TypedBlock.of([leaf(batch, path) for path in self.paths], batch)


def leaves(fields: Sequence[pa.Field]) -> Iterator[tuple[str, ...]]:
    """The path to each column. A struct's fields are columns, as in `user.id`."""
    for field in fields:
        inner = leaves(list(field.type)) if pa.types.is_struct(field.type) else [()]
        yield from ((field.name, *path) for path in inner)


def leaf(batch: pa.RecordBatch, path: tuple[str, ...]) -> pa.Array:
    """An empty path stands for a column that the rows lack."""
    if not path:
        return pa.nulls(len(batch))
    return pc.struct_field(batch[path[0]], list(path[1:])) if path[1:] else batch[path[0]]


def leaf_type(record: pa.DataType, column: str) -> pa.DataType | None:
    """None if the record has no such column."""
    return leaf_types(record, [column])[0]


def leaf_types(record: pa.DataType, columns: Sequence[str]) -> list[pa.DataType | None]:
    paths = list(leaves(list(record)))
    find, found = column_finder([".".join(path) for path in paths]), list[pa.DataType | None]()
    for column in columns:
        try:
            found.append(reduce(lambda kind, name: kind.field(name).type, paths[find(column)], record))
        except UsageError:
            found.append(None)
    return found


def portable(fields: Sequence[pa.Field]) -> list[pa.Field]:
    """The nearest types that Spark has."""
    return [pa.field(field.name, _portable_type(field.type)) for field in fields]


def _portable_type(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct(portable(list(kind)))
    if pa.types.is_map(kind):
        return pa.map_(_portable_type(kind.key_type), _portable_type(kind.item_type))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        return pa.list_(_portable_type(kind.value_type))
    if pa.types.is_dictionary(kind):
        return _portable_type(kind.value_type)
    if isinstance(kind, pa.BaseExtensionType):
        return _portable_type(kind.storage_type)
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz and "UTC")
    if pa.types.is_unsigned_integer(kind):
        return pa.decimal128(20) if kind.bit_width == 64 else pa.int64()
    return pa.binary() if pa.types.is_fixed_size_binary(kind) else _PLAINER.get(kind, kind)


def _shown(cell: pa.Scalar) -> object:
    try:
        return cell.as_py()
    except (ValueError, OverflowError):
        return f"(a {cell.type} that cannot be shown)"
