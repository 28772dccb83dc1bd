"""Parquet files."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from uniques.errors import DataError
from uniques.formats.julian import gregorian_dates, gregorian_instants, sparks_old_zone
from uniques.formats.nested import Change, changed, innermost
from uniques.formats.reading import Reading
from uniques.formats.records import Block
from uniques.formats.typed import Extremes, TypedBlock, TypedReader, leaf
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
        self.columns, self.sieve = columns, reading.sieve

    def read(self, start: int, end: int | None, every_column: bool) -> Iterator[Block]:
        names = self.names(every_column)
        with _as_damage():
            for index, group in self._groups(start, end):
                extremes = dict(zip(self.columns, self._extremes(group), strict=True)) if self.sieve else {}
                needed = self.sieve(extremes) if self.sieve and group.num_rows else None
                if needed is None or (needed and every_column):
                    yield from map(self.block, self._read_group(index, group, names))
                else:
                    yield from self._ruled_out(index, group, extremes, needed)

    def _ruled_out(
        self, index: int, group: pq.RowGroupMetaData, extremes: Mapping[str, Extremes | None], needed: list[str]
    ) -> Iterator[Block]:
        """The least value, or else null, stands in for each that is not needed."""
        paths = dict(zip(self.columns, self.paths, strict=True))
        names = list(dict.fromkeys(paths[column][0] for column in needed if paths[column]))
        least = {column: known.ends[0] if known else pa.scalar(None) for column, known in extremes.items()}
        for batch in self._read_group(index, group, names) if needed else [self._blank_row]:
            values = [leaf(batch, paths[c]) if c in needed else pa.repeat(least[c], len(batch)) for c in self.columns]
            yield replace(TypedBlock.of(values, batch), stands_for=1 if needed else group.num_rows)

    def _extremes(self, group: pq.RowGroupMetaData) -> Iterator[Extremes | None]:
        for path in self.paths:
            found, place = None, self._places.get(path)
            known = None if place is None else group.column(place).statistics
            if known is not None and known.has_min_max and known.has_null_count:
                # Python has no value for some, such as a time beyond the year 9999.
                with suppress(pa.ArrowException, ValueError, OverflowError, TypeError):
                    ends = pa.array([known.min, known.max], self.declared.field(path[0]).type)
                    found = Extremes(ends, known.null_count > 0)
            yield found

    @cached_property
    def _places(self) -> dict[tuple[str, ...], int]:
        """Among a row group's columns, of each whose statistics are of the very values that we give."""
        plain = {field.name for field in self.declared if not pa.types.is_nested(field.type)} - self.changes.keys()
        counts = Counter(paths := [column.path for column in self.file.schema])
        return {(path,): place for place, path in enumerate(paths) if path in plain and counts[path] == 1}

    @cached_property
    def _blank_row(self) -> pa.RecordBatch:
        return pa.record_batch(
            [pa.nulls(1, field.type) for field in self.record_type], schema=pa.schema(self.record_type)
        )

    def batches(self, start: int, end: int | None, names: list[str] | None) -> Iterator[pa.RecordBatch]:
        with _as_damage():
            for index, group in self._groups(start, end):
                yield from self._read_group(index, group, names)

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


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise DataError(f"its Parquet data cannot be read ({error})") from error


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
