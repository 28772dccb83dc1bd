"""Parquet files. Values are turned into text, as ids are text in every format."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from uniques.errors import DataError
from uniques.formats.reading import Reading
from uniques.formats.records import MAX_RECORD_BYTES, Records, RecordTooLong, Shape
from uniques.values.arrays import Ints, flags, without
from uniques.values.columns import find_column

_BATCH_ROWS, _BATCH_BYTES = 32_768, 16 << 20
_DAMAGE = (pa.ArrowException, OSError, ValueError, KeyError, IndexError)


@dataclass
class ParquetRecords(Records):
    """Rows stand in for lines."""

    batch: pa.RecordBatch

    def whole(self) -> pa.Array:
        try:
            return self.batch.to_struct_array().cast(pa.struct(portable(self.batch.schema)))
        except pa.ArrowException as error:
            raise DataError(f"Spark cannot carry its rows unchanged ({error}).") from error

    def shown(self, which: Ints) -> list[bytes]:
        rows = ({name: _shown(cell) for name, cell in row.items()} for row in self.batch.take(which).to_struct_array())
        return [json.dumps(row, default=str, ensure_ascii=False).encode() for row in rows]

    def line_count(self) -> int:
        return len(self.reasons)

    def lines_before(self, which: Ints) -> Ints:
        return which


class ParquetReader:
    def __init__(self, stream: IO[bytes], _: Reading, columns: Sequence[str]) -> None:
        try:
            self.file = pq.ParquetFile(stream, page_checksum_verification=True)
            leaves = list(_leaves(self.file.schema_arrow))
            self.record_type = pa.struct(portable(self.file.schema_arrow))
        except _DAMAGE as error:
            raise DataError(f"it is cut, damaged or not Parquet ({error})") from error
        names = [".".join(path) for path in leaves]
        self.paths = [leaves[find_column(column, names)] for column in columns]
        self.shape = Shape("parquet", columns=names)

    def read(self, start: int, end: int | None, every_column: bool) -> Iterator[Records]:
        """The rows of the row groups that start within a range of the file's bytes."""
        columns = None if every_column else list(dict.fromkeys(path[0] for path in self.paths))
        try:
            for index in range(self.file.num_row_groups):
                group = self.file.metadata.row_group(index)
                offset = max(0, group.column(0).data_page_offset)
                # A summary file, `_metadata`, lists the row groups of other files.
                if start <= offset and (end is None or offset < end) and not group.column(0).file_path:
                    yield from self._read_group(index, group, columns)
        except _DAMAGE as error:
            raise DataError(f"its Parquet data cannot be read ({error})") from error

    def _read_group(self, index: int, group: pq.RowGroupMetaData, columns: list[str] | None) -> Iterator[Records]:
        left = group.num_rows
        step = max(1, min(_BATCH_ROWS, left * _BATCH_BYTES // max(1, group.total_byte_size)))
        for batch in self.file.iter_batches(step, [index], columns, use_threads=False):
            nowhere, left = np.zeros(len(batch), np.int64), left - len(batch)
            values = [_as_text(batch, path) for path in self.paths]
            if any((pc.max(pc.binary_length(column)).as_py() or 0) > MAX_RECORD_BYTES for column in values):
                raise RecordTooLong
            yield ParquetRecords(b"", 0, nowhere, nowhere, values, nowhere.astype(np.uint8), batch)
        if left:
            raise DataError("its Parquet data is damaged: a row group has another number of rows than it declares.")


def portable(fields: Sequence[pa.Field]) -> list[pa.Field]:
    """The nearest types that Spark has."""
    return [pa.field(field.name, _portable_type(field.type)) for field in fields]


def _portable_type(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct(portable(list(kind)))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return pa.list_(_portable_type(kind.value_type))
    if pa.types.is_dictionary(kind):
        return _portable_type(kind.value_type)
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz and "UTC")
    if pa.types.is_unsigned_integer(kind):
        return pa.decimal128(20) if kind.bit_width == 64 else pa.int64()
    return {pa.large_string(): pa.string(), pa.large_binary(): pa.binary(), pa.null(): pa.string()}.get(kind, kind)


def _shown(cell: pa.Scalar) -> object:
    try:
        return cell.as_py()
    except (ValueError, OverflowError):
        return f"(a {cell.type} that cannot be shown)"


def _leaves(fields: Sequence[pa.Field]) -> Iterator[tuple[str, ...]]:
    for field in fields:
        if pa.types.is_struct(field.type):
            yield from ((field.name, *path) for path in _leaves(list(field.type)))
        else:
            yield (field.name,)


def _as_text(batch: pa.RecordBatch, path: tuple[str, ...]) -> pa.Array:
    values = pc.struct_field(batch[path[0]], list(path[1:])) if path[1:] else batch[path[0]]
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    kind = values.type
    if pa.types.is_nested(kind):
        raise DataError(f"column {'.'.join(path)!r} holds {kind}, not single values.")
    if isinstance(kind, pa.BaseExtensionType):
        values, kind = values.storage, kind.storage_type
    if pa.types.is_fixed_size_binary(kind):
        return pa.array([value and value.hex().encode() for value in values.to_pylist()], pa.binary())
    if pa.types.is_floating(kind):
        # pandas saves whole numbers with gaps as floats, which Arrow would print as 1e+10.
        values = without(values.cast(pa.float64()), flags(pc.is_nan(values)))
        whole = flags(pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**63)))
        digits = without(values, ~whole).cast(pa.int64(), safe=False).cast(pa.string())
        values = pc.coalesce(digits, values.cast(kind).cast(pa.string()))
    elif not (pa.types.is_binary(kind) or pa.types.is_large_binary(kind)):
        values = values.cast(pa.string())
    return values.cast(pa.binary())
