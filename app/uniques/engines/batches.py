"""A frame's rows as Arrow batches, on their way from Spark's tasks to this process."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

_PARCEL_BYTES = 4 << 20
# Spark hands over a whole partition at a time, so the parcels are dealt into partitions of about this size.
FETCHED_BYTES = 32 << 20


def numbered_columns(frame: DataFrame) -> DataFrame:
    """Named c0, c1 and on, because mapInArrow takes a dot in a name for a path."""
    return frame.toDF(*(f"c{index}" for index in range(len(frame.columns))))


def as_parcels(frame: DataFrame) -> DataFrame:
    """Each row holds some thousand of the frame's, and a number that grows in their order."""
    parcels = numbered_columns(frame).mapInArrow(_parcels, "parcel binary")
    return parcels.withColumn("number", F.monotonically_increasing_id())


def fetched(parcels: DataFrame, size: int) -> Iterator[pa.RecordBatch]:
    """`parcels` are held, and have `size` bytes."""
    dealt = parcels.repartitionByRange(1 + size // FETCHED_BYTES, "number").sortWithinPartitions("number")
    for parcel, _ in dealt.toLocalIterator():
        yield from pa.ipc.open_stream(parcel)


def joined_lines(lines: pa.Array) -> bytes:
    if not len(lines):
        return b""
    joined = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines.cast(pa.binary())), b"\n")
    return bytes(joined[0].as_py() + b"\n")


def _parcels(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in filter(len, batches):
        step = max(1, len(batch) * _PARCEL_BYTES // (batch.nbytes + 1))
        for start in range(0, len(batch), step):
            parcel = pa.BufferOutputStream()
            with pa.ipc.new_stream(parcel, batch.schema) as writer:
                writer.write_batch(batch.slice(start, step))
            yield pa.record_batch([[parcel.getvalue().to_pybytes()]], ["parcel"])
