"""Reads an Avro file's records as Arrow batches."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import IO, Any

import pyarrow as pa

from uniques.errors import DataError
from uniques.formats.avro.container import Container
from uniques.formats.avro.types import columns_of
from uniques.formats.julian import gregorian_dates, gregorian_instants, sparks_old_zone
from uniques.formats.nested import Change, changed, innermost
from uniques.formats.reading import Reading
from uniques.formats.typed import TypedReader

_BATCH_ROWS, _BATCH_BYTES = 32_768, 4 << 20


class AvroReader(TypedReader):
    def __init__(self, stream: IO[bytes], reading: Reading, columns: Sequence[str]) -> None:
        try:
            self.file = Container(stream)
            self.old_zone = sparks_old_zone(self.file.metadata)
            if not isinstance(self.file.schema, dict) or self.file.schema["type"] != "record":
                raise DataError("its Avro values are not records, so it has no columns.")
            self.declared, self.types = columns_of(self.file.schema)
        except DataError:
            raise
        except Exception as error:
            raise DataError(f"it is cut, damaged or not Avro ({error!r})") from error
        super().__init__("avro", self.declared, reading, columns)

    def batches(self, start: int, end: int | None, names: list[str] | None) -> Iterator[pa.RecordBatch]:
        names = self.declared.names if names is None else names or self.declared.names[:1]
        try:
            for rows in self._rows(start, end):
                yield pa.RecordBatch.from_arrays([self._column(rows, name) for name in names], names)
        except DataError:
            raise
        except Exception as error:
            raise DataError(f"its Avro data is cut or damaged, or cannot be read ({error!r})") from error

    def _rows(self, start: int, end: int | None) -> Iterator[list[Any]]:
        rows: list[Any] = []
        size = 0
        for block, block_size in self.file.blocks(start, end):
            rows += block
            size += block_size
            if len(rows) >= _BATCH_ROWS or size >= _BATCH_BYTES:
                yield rows
                rows, size = [], 0
        if rows:
            yield rows

    def _column(self, rows: list[Any], name: str) -> pa.Array:
        kind, values = self.types[name], [row[name] for row in rows]
        found = pa.array(list(map(kind.of, values)) if kind.prepare else values, kind.arrow)
        return changed(found, [self._change(each.type) for each in innermost(self.declared.field(name))])

    def _change(self, kind: pa.DataType) -> Change | None:
        if self.old_zone and getattr(kind, "tz", None):
            return partial(gregorian_instants, zone=self.old_zone)
        return gregorian_dates if self.old_zone and kind == pa.date32() else None
