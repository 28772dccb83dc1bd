"""Gets the bytes of files on HDFS or S3 to tasks, in blocks.

Within one Spark task, Python first says which blocks it wants, the JVM fetches them, and Python then reads them as
streams. What the task can read by itself with `hdfs-native`, it does not ask for.
"""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pyspark import TaskContext
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.engines.engine import Engine
from uniques.engines.spark.byte_ranges import byte_range
from uniques.errors import DataError
from uniques.fs.native_hdfs import SWITCH, NativeHdfs
from uniques.packing.chunks import ChunkStream, read_ahead
from uniques.read.files.listing import InputFile
from uniques.read.files.splits import Split
from uniques.read.held import over_inputs
from uniques.read.scan import spark_schema

try:
    from isal.isal_zlib import crc32
except ImportError:
    from zlib import crc32

# The JVM opens the file for each block, and holds a few copies of it.
_BLOCK_BYTES = 16 << 20
# Spark ends a batch for Python after so many rows, whatever their size. So empty rows follow each block, as many as
# make its share of a batch.
_BATCH_ROWS = 10_000
_REQUEST = pa.schema(
    {"split": pa.int64(), "path": pa.string(), "start": pa.int64(), "length": pa.int64(), "ends_file": pa.bool_()}
)
Consumer = Callable[[Iterator[tuple[Split, Any]]], Iterator[pa.RecordBatch]]


class _Block(NamedTuple):
    split: int
    start: int
    # None if the file is longer than it was listed.
    data: pa.Buffer | None


def over_blocks(
    engine: Engine,
    files: Mapping[int, InputFile],
    tasks: Sequence[list[Split]],
    consumer: Consumer,
    schema: pa.Schema,
) -> DataFrame:
    """The consumer's batches. The files are given by index."""
    engine.set("spark.sql.execution.arrow.maxRecordsPerBatch", str(_BATCH_ROWS))
    allowed = files if str(engine.spark.conf.get(SWITCH, "true")).lower() != "false" else {}
    native = {number: hdfs for number, file in allowed.items() if (hdfs := getattr(file.filesystem, "native", None))}
    fetcher = _Fetcher(native, _BLOCK_BYTES)
    requests = over_inputs(engine, tasks, fetcher.requests, _REQUEST)
    share = F.expr(f"sequence(1, 1 + int(length * {_BATCH_ROWS - 1} / {fetcher.block_bytes}))")
    data = byte_range(engine.spark, F.col("path"), F.col("start"), F.col("length"), F.col("ends_file"))
    blocks = requests.withColumn("row", F.explode(share)).select(
        *(F.when(F.col("row") == 1, column) for column in (F.col("split"), F.col("start"), data))
    )
    function: Any = partial(fetcher.feed, {split.index: split for task in tasks for split in task}, consumer)
    return blocks.toDF(*_Block._fields).mapInArrow(function, spark_schema(schema))


@dataclass(frozen=True)
class _Fetcher:
    # The files, by index, that a task may try to read by itself.
    native: Mapping[int, NativeHdfs]
    block_bytes: int

    def requests(self, splits: list[Split]) -> Iterator[pa.RecordBatch]:
        """Of a split that is read natively, an empty last block: so the JVM still checks rights and the file's end."""
        context = TaskContext.get()
        # A failure may have been the native client's.
        may_try = not (context and context.attemptNumber())
        for split in splits:
            starts = self._starts(split.start, _end(split))
            if may_try and len(starts) > 1 and split.file in self.native:
                may_try = self._opens_natively(split)
                starts = [_end(split)] if may_try else starts
            rows = [
                (split.index, split.path, start, end - start, end == split.size)
                for start, end in zip(starts, [*starts[1:], _end(split)], strict=True)
            ]
            yield pa.record_batch(list(zip(*rows, strict=True)), schema=_REQUEST)

    def feed(self, splits: Mapping[int, Split], consumer: Consumer, batches: Iterator[Any]) -> Iterator[pa.RecordBatch]:
        by_split = groupby(_blocks(batches), lambda block: block.split)
        yield from consumer((splits[n], _Stream(self._chunks(splits[n], blocks))) for n, blocks in by_split)
        # A consumer stops at a fault, but Spark takes unread input for a crash.
        for _ in batches:
            pass

    def _starts(self, start: int, end: int) -> Sequence[int]:
        return range(start, end, self.block_bytes) or [start]

    def _opens_natively(self, split: Split) -> bool:
        try:
            file = self.native[split.file].open(split.path)
            return len(file) == split.size and len(file.read_range(split.start, 1)) == 1
        except Exception:
            # Whatever it was, the JVM either copes or reports it.
            return False

    def _chunks(self, split: Split, blocks: Iterator[_Block]) -> Iterator[Any]:
        position = split.start
        for block in blocks:
            if block.data is None:
                raise DataError("it is longer than it was listed. Run again when nothing is writing it.")
            if position < block.start:
                with read_ahead(self._read_natively(split, position, block.start)) as chunks:
                    yield from chunks
            yield block.data
            position = block.start + len(block.data)

    def _read_natively(self, split: Split, start: int, end: int) -> Iterator[bytes]:
        try:
            file = self.native[split.file].open(split.path)
            for place in self._starts(start, end):
                length = min(self.block_bytes, end - place)
                if len(data := file.read_range(place, length)) != length:
                    raise EOFError("the file ends early")
                yield data
        except Exception as error:
            # Not an error that readers take for damage to the file: the task must fail, so that Spark tries again.
            raise RuntimeError(f"{split.path}: hdfs-native failed ({error}). Set {SWITCH}=false.") from None


def _end(split: Split) -> int:
    return split.size if split.end is None else split.end


def _blocks(batches: Iterator[pa.RecordBatch]) -> Iterator[_Block]:
    for batch in batches:
        splits, starts, data = batch.columns
        for row in pc.indices_nonzero(splits.is_valid()).to_pylist():
            yield _Block(splits[row].as_py(), starts[row].as_py(), data[row].as_buffer())


class _Stream(io.BufferedReader):
    """Chunks as a file, with a checksum of those that have been read."""

    def __init__(self, chunks: Iterator[Any]) -> None:
        self.checksum = 0
        super().__init__(ChunkStream(map(self._summed, chunks)))

    def _summed(self, chunk: Any) -> Any:
        self.checksum = crc32(chunk, self.checksum)
        # Arrow's buffers hold signed bytes.
        return memoryview(chunk).cast("B")
