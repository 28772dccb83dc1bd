"""Reads an ORC file stripe by stripe."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, partial
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.orc

from uniques.errors import DataError
from uniques.formats.orc.zones import WriterZones
from uniques.formats.reading import Reading
from uniques.formats.records import Block, Shape
from uniques.formats.typed import TypedBlock, leaf, leaves, portable
from uniques.values.columns import find_column

_BATCH_ROWS = 32_768
_DAMAGE = (pa.ArrowException, OSError, ValueError, KeyError, IndexError, TypeError, zlib.error)


class OrcReader:
    def __init__(self, stream: IO[bytes], _: Reading, columns: Sequence[str]) -> None:
        self.stream = stream
        try:
            self.file = pyarrow.orc.ORCFile(stream)
            empty = pa.RecordBatch.from_pylist([], self.file.schema)
            self.record_type = pa.struct(portable(_with_instants(empty, lambda: "UTC").schema))
        except _DAMAGE as error:
            raise DataError(f"it is cut, damaged or not ORC ({error})") from error
        paths = list(leaves(self.file.schema))
        names = [".".join(path) for path in paths]
        self.paths = [paths[find_column(column, names)] for column in columns]
        self.shape = Shape("orc", columns=names)

    @cached_property
    def _zones(self) -> WriterZones:
        return WriterZones(self.stream)

    def read(self, start: int, end: int | None, every_column: bool) -> Iterator[Block]:
        """The rows of a range's share of the stripes. Arrow does not say where they lie, but they are of one size."""
        wanted = list(dict.fromkeys(path[0] for path in self.paths)) or self.file.schema.names[:1]
        # Arrow takes a name with a dot for a path.
        columns = None if every_column or any("." in name for name in wanted) else wanted
        try:
            for index in range(self.file.nstripes):
                offset = index * self.file.file_length // self.file.nstripes
                if start <= offset and (end is None or offset < end):
                    stripe, zone = self.file.read_stripe(index, columns), cache(partial(self._zone, index))
                    for first in range(0, len(stripe), _BATCH_ROWS):
                        batch = _with_instants(stripe.slice(first, _BATCH_ROWS), zone)
                        yield TypedBlock.of([leaf(batch, path) for path in self.paths], batch)
        except _DAMAGE as error:
            raise DataError(f"its ORC data cannot be read ({error})") from error

    def _zone(self, index: int) -> str:
        return self._zones.of(index)


def _with_instants(batch: pa.RecordBatch, zone: Callable[[], str]) -> pa.RecordBatch:
    columns = [_times(values, field, zone) for values, field in zip(batch.columns, batch.schema, strict=True)]
    return pa.RecordBatch.from_arrays(columns, batch.schema.names)


def _times(values: pa.Array, field: pa.Field, zone: Callable[[], str]) -> pa.Array:
    """The values, with each time in them as Spark reads it."""
    if (field.metadata or {}).get(b"spark.sql.catalyst.type") == b"timestamp_ntz" and field.type == pa.int64():
        return values.view(pa.timestamp("us"))
    if pa.types.is_timestamp(field.type) and not field.type.tz:
        instants = pc.assume_timezone(values, zone(), ambiguous="latest", nonexistent="latest")
        return instants.cast(pa.timestamp(field.type.unit, "UTC"))
    if pa.types.is_struct(field.type) and field.type.num_fields:
        inner = [_times(values.field(index), each, zone) for index, each in enumerate(field.type)]
        return pa.StructArray.from_arrays(inner, [each.name for each in field.type], mask=values.is_null())
    return values
