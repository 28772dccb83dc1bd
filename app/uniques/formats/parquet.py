"""Parquet files."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from uniques.errors import DataError
from uniques.formats.julian import gregorian_dates, gregorian_instants, sparks_old_zone
from uniques.formats.nested import Change, changed, innermost
from uniques.formats.reading import Reading
from uniques.formats.typed import TypedReader
from uniques.values.typed import uuid_texts

_BATCH_ROWS, _BATCH_BYTES = 32_768, 16 << 20
_DAMAGE = (pa.ArrowException, OSError, ValueError, KeyError, IndexError, StopIteration)


class ParquetReader(TypedReader):
    def __init__(self, stream: IO[bytes], reading: Reading, columns: Sequence[str]) -> None:
        try:
            self.file = pq.ParquetFile(stream, page_checksum_verification=True, coerce_int96_timestamp_unit="us")
            self.declared = self.file.schema_arrow
            # By column, for those whose values Arrow does not give as their writer meant them.
            self.changes = _changes(self.file, self.declared)
            schema = pa.schema(map(self._as_meant, self.declared))
        except _DAMAGE as error:
            raise DataError(f"it is cut, damaged or not Parquet ({error})") from error
        super().__init__("parquet", schema, reading, columns)

    def batches(self, start: int, end: int | None, names: list[str] | None) -> Iterator[pa.RecordBatch]:
        try:
            for index, group in self._groups(start, end):
                yield from self._read_group(index, group, names)
        except _DAMAGE as error:
            raise DataError(f"its Parquet data cannot be read ({error})") from error

    def rows_before(self, start: int) -> int:
        """The number of the first row that `batches` gives from this byte on."""
        return sum(group.num_rows for _, group in self._groups(0, start))

    def _groups(self, start: int, end: int | None) -> Iterator[tuple[int, pq.RowGroupMetaData]]:
        for index in range(self.file.num_row_groups):
            group = self.file.metadata.row_group(index)
            offset = max(0, group.column(0).data_page_offset)
            # A summary file, `_metadata`, lists the row groups of other files.
            if start <= offset and (end is None or offset < end) and not group.column(0).file_path:
                yield index, group

    def _read_group(self, index: int, group: pq.RowGroupMetaData, names: list[str] | None) -> Iterator[pa.RecordBatch]:
        left = group.num_rows
        step = max(1, min(_BATCH_ROWS, left * _BATCH_BYTES // max(1, group.total_byte_size)))
        for stored in self.file.iter_batches(step, [index], names, use_threads=False):
            left -= len(stored)
            yield self._changed(stored)
        if left:
            raise DataError("its Parquet data is damaged: a row group has another number of rows than it declares.")

    def _changed(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        for index, name in enumerate(batch.schema.names if self.changes else ()):
            if name in self.changes:
                batch = batch.set_column(index, name, changed(batch[index], self.changes[name]))
        return batch

    def _as_meant(self, field: pa.Field) -> pa.Field:
        changes = self.changes.get(field.name)
        return field.with_type(changed(pa.nulls(0, field.type), changes).type) if changes else field


def _changes(file: pq.ParquetFile, schema: pa.Schema) -> dict[str, list[Change | None]]:
    # Arrow's schema has the same single values as Parquet's, in the same order.
    stored, metadata = iter(file.schema), file.metadata.metadata or {}
    old_zone, old_int96_zone = sparks_old_zone(metadata), sparks_old_zone(metadata, is_int96=True)

    def change(kind: pa.DataType, column: pq.ColumnSchema) -> Change | None:
        if column.physical_type == "INT96":
            return partial(_int96_instants, old_int96_zone)
        if kind == pa.uuid() or (kind == pa.binary(16) and column.logical_type.type == "UUID"):
            return uuid_texts
        if old_zone and kind == pa.date32():
            return gregorian_dates
        return partial(gregorian_instants, zone=old_zone) if old_zone and getattr(kind, "tz", None) else None

    found = {field.name: [change(each.type, next(stored)) for each in innermost(field)] for field in schema}
    return {name: changes for name, changes in found.items() if any(changes)}


def _int96_instants(old_zone: str | None, values: pa.Array) -> pa.Array:
    """INT96, which Spark and Hive write, is an instant. Arrow gives it no zone, as if it were a clock's reading."""
    instants = values.cast(pa.timestamp("us", "UTC"))
    return gregorian_instants(instants, old_zone) if old_zone else instants
