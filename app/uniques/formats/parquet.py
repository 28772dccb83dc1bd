"""Parquet files."""

from collections.abc import Iterator, Sequence
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from uniques.errors import DataError
from uniques.formats.reading import Reading
from uniques.formats.records import Block, Shape
from uniques.formats.typed import TypedBlock, leaf, leaves, portable
from uniques.values.columns import find_column

_BATCH_ROWS, _BATCH_BYTES = 32_768, 16 << 20
_DAMAGE = (pa.ArrowException, OSError, ValueError, KeyError, IndexError)


class ParquetReader:
    def __init__(self, stream: IO[bytes], _: Reading, columns: Sequence[str]) -> None:
        try:
            self.file = pq.ParquetFile(stream, page_checksum_verification=True, coerce_int96_timestamp_unit="us")
            self.schema = _with_instants(self.file)
            self.has_int96 = self.schema != self.file.schema_arrow
            paths = list(leaves(self.schema))
            self.record_type = pa.struct(portable(self.schema))
        except _DAMAGE as error:
            raise DataError(f"it is cut, damaged or not Parquet ({error})") from error
        names = [".".join(path) for path in paths]
        self.paths = [paths[find_column(column, names)] for column in columns]
        self.shape = Shape("parquet", columns=names)

    def read(self, start: int, end: int | None, every_column: bool) -> Iterator[Block]:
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

    def _read_group(self, index: int, group: pq.RowGroupMetaData, columns: list[str] | None) -> Iterator[Block]:
        left = group.num_rows
        step = max(1, min(_BATCH_ROWS, left * _BATCH_BYTES // max(1, group.total_byte_size)))
        for stored in self.file.iter_batches(step, [index], columns, use_threads=False):
            batch = stored.cast(pa.schema(map(self.schema.field, stored.schema.names))) if self.has_int96 else stored
            left -= len(batch)
            yield TypedBlock.of([leaf(batch, path) for path in self.paths], batch)
        if left:
            raise DataError("its Parquet data is damaged: a row group has another number of rows than it declares.")


def _with_instants(file: pq.ParquetFile) -> pa.Schema:
    """INT96, which Spark and Hive write, is an instant. Arrow gives it no zone, as if it were a clock's reading."""
    # Arrow's schema has the same leaves in the same order.
    is_int96 = (column.physical_type == "INT96" for column in file.schema)

    def retyped(field: pa.Field) -> pa.Field:
        kind = field.type
        if pa.types.is_struct(kind):
            return field.with_type(pa.struct([retyped(inner) for inner in kind]))
        if pa.types.is_map(kind):
            return field.with_type(pa.map_(retyped(kind.key_field), retyped(kind.item_field)))
        if pa.types.is_nested(kind):
            inner = retyped(kind.value_field)
            return field if inner == kind.value_field else field.with_type(pa.list_(inner))
        return field.with_type(pa.timestamp("us", "UTC")) if next(is_int96, False) else field

    return pa.schema([retyped(field) for field in file.schema_arrow])
