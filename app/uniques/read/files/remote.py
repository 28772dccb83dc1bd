"""Gets the bytes of files on HDFS or S3 to tasks. Python has no way to them there, so Spark's own sources fetch them.

A small file comes as one value, from `binaryFile`. A large one comes from `text`, cut at line feeds and not decoded;
`rejoin` puts those lines together again. Large Parquet and ORC files come as rows; see `columnar`.
"""

import codecs
import re
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import IO, Any
from urllib.parse import quote

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from uniques.engines.engine import Engine
from uniques.errors import DataError
from uniques.formats.records import MAX_RECORD_BYTES
from uniques.read.files.listing import InputFile
from uniques.read.files.rejoin import Source, feed_task, path_key
from uniques.read.files.splits import Cut, Split, task_count
from uniques.read.frames import column_of

_MAX_SMALL_BYTES, _MAX_CUT_BYTES = 16 << 20, 128 << 20
_UNPACKED_BY_HADOOP = re.compile(r"\.(gz|gzip|bz2|zst|zstd|snappy|lz4|lzo|(lzo_)?deflate|passthrough)$", re.IGNORECASE)
_COLUMNS = ("data", "path", "start", "size")
_READ_OPTIONS = {
    # Paths are literal, folders such as day=2 add no column, and no setting lets a file be dropped in silence.
    "__globPaths__": "false",
    "recursiveFileLookup": "true",
    "ignoreCorruptFiles": "false",
    "ignoreMissingFiles": "false",
}


def cut_size(files: Sequence[InputFile], slots: int, partitions: int | None) -> int:
    sizes = [file.entry.size for file in files]
    share = max(1, -(-sum(sizes) // (partitions or task_count(sizes, slots))))
    return share if partitions else min(_MAX_CUT_BYTES, max(share, _MAX_SMALL_BYTES))


def plan_source(engine: Engine, number: int, file: InputFile, cut: int, inspect: Callable[[int], Cut | None]) -> Source:
    """How file `number` is to be read. Its splits are yet to be numbered."""
    path, size, name = file.entry.path, file.entry.size, file.entry.name
    whole = Split(0, number, path, size)
    if size and (name.startswith(("_", ".")) or name.endswith("._COPYING_")):
        raise DataError(
            f"{path}: on HDFS and S3, Spark cannot read a file whose name starts with _ or a dot, or ends with "
            "._COPYING_. Rename it, or give a pattern that leaves it out."
        )
    if size <= min(cut, _MAX_SMALL_BYTES):
        return Source([whole])
    cuttable = None if _UNPACKED_BY_HADOOP.search(name) else inspect(number)
    if cuttable and cuttable.columnar and _opens_in_spark(engine, cuttable.columnar.shape.format, path):
        return Source(
            [replace(whole, start=start, end=start + cut, cuttable=cuttable) for start in range(0, size, cut)]
        )
    with file.filesystem.open(path) as stream:
        has_bom = stream.read(3) == codecs.BOM_UTF8
        if cuttable is None or cuttable.parser is None or size <= cut:
            return Source([whole], in_lines=size > _MAX_SMALL_BYTES, has_bom=has_bom)
        last_line, last_line_ends = _last_line(path, stream, size)
    # Hadoop gives a line that starts right at a cut to the part before it. Parts after the last line's start are empty.
    starts = range(0, max(1, last_line), cut)
    ends = [*starts[1:], size]
    splits = [replace(whole, start=s, end=e, cuttable=cuttable) for s, e in zip(starts, ends, strict=True)]
    return Source(splits, in_lines=True, has_bom=has_bom, last_line_ends=last_line_ends)


def over_sources(
    engine: Engine, sources: Sequence[Source], cut: int, consumer: Callable[..., Iterator[Any]], schema: StructType
) -> list[DataFrame]:
    """The consumer's batches, in one frame for each way of reading."""
    # With these, Spark cuts at each multiple of `cut` and nowhere else.
    engine.set("spark.sql.files.maxPartitionBytes", str(cut))
    engine.set("spark.sql.files.minPartitionNum", "1")
    engine.suggest("spark.sql.files.openCostInBytes", str(256 << 10))
    engine.suggest("spark.sql.sources.parallelPartitionDiscovery.parallelism", str(4 * engine.slots))
    ways: dict[tuple[str, str], list[Source]] = defaultdict(list)
    for source in sources:
        ways[_way(source, cut)].append(source)
    frames = []
    for (way, detail), alike in ways.items():
        known = {path_key(source.path): source for source in alike}
        # The token keeps Spark from taking this plan for an earlier one over files that have changed since.
        function: Any = partial(feed_task, known, consumer, secrets.token_hex(8))
        frames.append(_rows(engine, way, detail, alike).mapInArrow(function, schema))
    return frames


def _way(source: Source, cut: int) -> tuple[str, str]:
    name = source.path.rpartition("/")[2]
    if not source.size:
        return "empty", ""
    if (first := source.splits[0].cuttable) and first.columnar:
        return first.columnar.shape.format, repr((first.columnar.schema, first.columns))
    if not source.in_lines:
        return "values", ""
    if source.is_cut or (source.size <= cut and not _UNPACKED_BY_HADOOP.search(name)):
        return "lines", ""
    ending = re.search(r"\.\w+$", name)
    return ("uncut", ending[0]) if ending else ("in turn", source.path)


def _rows(engine: Engine, way: str, detail: str, sources: Sequence[Source]) -> DataFrame:
    """`data, path, start, size`: a line or a whole file, where its part starts, and the size that Spark found."""
    paths, cut = [source.path for source in sources], sources[0].splits[0].cuttable
    if way == "empty":
        # Spark's sources give no row for these.
        each_path = F.explode(F.split(F.lit(" ".join(map(quote, paths))), " "))
        return engine.spark.range(0, 1, 1, 1).select(F.lit(b""), each_path, "id", "id").toDF(*_COLUMNS)
    reader = engine.spark.read.options(**_READ_OPTIONS)
    if way == "uncut":
        # Hadoop neither cuts nor unpacks a file whose ending it takes for this codec's.
        reader.option("io.compression.codecs", "org.apache.hadoop.io.compress.PassthroughCodec")
        reader.option("io.compress.passthrough.extension", detail)
        # In the shaded client jars that Spark ships, the relocation of classes has renamed this setting too.
        reader.option("org.apache.hadoop.shaded.io.compress.passthrough.extension", detail)
    if way == "values":
        rows, data = reader.format("binaryFile").load(paths), F.col("content")
    elif cut and cut.columnar:
        rows = reader.format(way).load(paths)
        columns = [column_of(rows, column) for column in cut.columns] or [F.lit(0)]
        data = F.struct(*(column.alias(f"c{index}") for index, column in enumerate(columns)))
    else:
        rows, data = reader.text(paths, lineSep="\n"), F.col("value").cast("binary")
    rows = rows.select(data, "_metadata.file_path", "_metadata.file_block_start", "_metadata.file_size").toDF(*_COLUMNS)
    return rows.coalesce(1) if way == "in turn" else rows


def _opens_in_spark(engine: Engine, format_name: str, path: str) -> bool:
    """Spark lacks some of Parquet's types, such as nanoseconds."""
    try:
        engine.spark.read.options(**_READ_OPTIONS).format(format_name).load(path)
    except (PySparkException, Py4JJavaError):
        return False
    return True


def _last_line(path: str, stream: IO[bytes], size: int) -> tuple[int, bool]:
    """Where the last line starts, and whether a line feed ends it."""
    for reach in (1 << 12, 1 << 20, MAX_RECORD_BYTES + 3):
        start = stream.seek(max(0, size - reach))
        tail = stream.read(size - start)
        if (found := tail.rfind(b"\n", 0, -1)) >= 0 or not start:
            return start + found + 1, tail.endswith(b"\n")
    raise DataError(f"{path}: a record is over 64 MiB, which is the limit. Is a line end missing?")
