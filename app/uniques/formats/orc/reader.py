"""Reads an ORC file stripe by stripe."""

import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.orc

from uniques.errors import DataError
from uniques.formats.julian import gregorian_dates, gregorian_instants
from uniques.formats.nested import Change, changed, innermost
from uniques.formats.orc.footers import Footers
from uniques.formats.reading import Reading
from uniques.formats.typed import TypedReader
from uniques.values.typed import uuid_texts

_BATCH_ROWS = 32_768
_DAMAGE = (pa.ArrowException, OSError, ValueError, KeyError, IndexError, TypeError, zlib.error)


class OrcReader(TypedReader):
    def __init__(self, stream: IO[bytes], reading: Reading, columns: Sequence[str]) -> None:
        self.stream = stream
        try:
            self.file = pyarrow.orc.ORCFile(stream)
            self.declared = self.file.schema
            schema = self._as_meant(pa.RecordBatch.from_pylist([], self.declared), None).schema
        except _DAMAGE as error:
            raise DataError(f"it is cut, damaged or not ORC ({error})") from error
        super().__init__("orc", schema, reading, columns)

    @cached_property
    def _footers(self) -> Footers:
        return Footers(self.stream)

    def batches(self, start: int, end: int | None, names: list[str] | None) -> Iterator[pa.RecordBatch]:
        """Arrow does not say where the stripes lie, but they are of one size, so a range gets its share of them."""
        # Arrow takes a name with a dot for a path.
        columns = None if names is None or any("." in name for name in names) else names or self.declared.names[:1]
        try:
            for index in range(self.file.nstripes):
                offset = index * self.file.file_length // self.file.nstripes
                if start <= offset and (end is None or offset < end):
                    stripe = self._as_meant(self.file.read_stripe(index, columns), index)
                    yield from (stripe.slice(first, _BATCH_ROWS) for first in range(0, len(stripe), _BATCH_ROWS))
        except _DAMAGE as error:
            raise DataError(f"its ORC data cannot be read ({error})") from error

    def _as_meant(self, batch: pa.RecordBatch, stripe: int | None) -> pa.RecordBatch:
        """With no stripe, the batch is empty, and only its types are wanted."""
        columns = [
            changed(values, [self._change(each, stripe) for each in innermost(field)])
            for values, field in zip(batch.columns, batch.schema, strict=True)
        ]
        return pa.RecordBatch.from_arrays(columns, batch.schema.names)

    def _change(self, field: pa.Field, stripe: int | None) -> Change | None:
        kind, said = field.type, field.metadata or {}
        if b"iceberg.id" in said:
            # Iceberg writes Gregorian days whatever the footer says, and its plain `timestamp` has no zone.
            return _uuid_texts if said.get(b"iceberg.binary-type") == b"UUID" else None
        if said.get(b"spark.sql.catalyst.type") == b"timestamp_ntz" and kind == pa.int64():
            return lambda values: values.view(pa.timestamp("us"))
        if pa.types.is_timestamp(kind) and not kind.tz:
            if stripe is None:
                return partial(_instants, "UTC", False)
            return partial(_instants, self._footers.zone(stripe), self._footers.is_julian)
        return self._dates if kind == pa.date32() else None

    def _dates(self, values: pa.Array) -> pa.Array:
        # The footer is read only if there is an old date.
        gregorian = gregorian_dates(values)
        return gregorian if gregorian is values or self._footers.is_julian else values


def _instants(zone: str, is_julian: bool, clocks: pa.Array) -> pa.Array:
    found = pc.assume_timezone(clocks, zone, ambiguous="latest", nonexistent="latest")
    instants = found.cast(pa.timestamp(clocks.type.unit, "UTC"))
    return gregorian_instants(instants, zone) if is_julian else instants


def _uuid_texts(values: pa.Array) -> pa.Array:
    return uuid_texts(values.cast(pa.binary(16)))
