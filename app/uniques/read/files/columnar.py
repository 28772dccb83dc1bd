"""Large Parquet and ORC files on HDFS or S3. Spark's own readers cut them by row group and fetch the wanted columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from uniques.formats.opening import Opened
from uniques.formats.records import Shape
from uniques.formats.typed import TypedBlock, TypedReader, leaf_types, portable


@dataclass(frozen=True)
class Decoded:
    """What a task gets in place of a split's bytes: a struct of the wanted columns for each row."""

    rows: Iterator[pa.StructArray]


@dataclass(frozen=True)
class Columnar:
    """A file whose wanted columns Spark decodes to the same values as our own reader."""

    shape: Shape
    # Files are read together only if all their columns agree.
    schema: str

    def opened(self, columns: Sequence[str], rows: Iterator[pa.StructArray]) -> Opened:
        batches = (pa.RecordBatch.from_struct_array(part) for part in rows)
        named = (batch.rename_columns(list(columns) or ["nothing"]) for batch in batches)
        return Opened(self.shape, (TypedBlock.of(batch.columns[: len(columns)], batch) for batch in named))


def as_columnar(reader: TypedReader, columns: Sequence[str]) -> Columnar | None:
    if reader.shape.format not in ("parquet", "orc"):
        return None
    # A UUID is text in our rows, and binary only as the file declares it.
    records = (reader.record_type, pa.struct(portable(reader.declared)))
    for kind in (kind for record in records for kind in leaf_types(record, columns)):
        # Spark does not tell fixed-size binary from other, and reads ORC's timestamps in its machine's zone.
        if kind in (None, pa.binary()) or (reader.shape.format == "orc" and pa.types.is_timestamp(kind)):
            return None
    return Columnar(reader.shape, str(reader.record_type))
