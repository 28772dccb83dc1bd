"""Has Spark's own readers decode large Parquet and ORC files on HDFS or S3: they fetch only the wanted columns."""

import re
import secrets
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.engines.engine import Engine
from uniques.errors import DataError
from uniques.read.files.columnar import Columnar, Decoded
from uniques.read.files.cuts import Inspect
from uniques.read.files.listing import InputFile
from uniques.read.files.looks import at_once
from uniques.read.files.splits import Cut, Split, task_count
from uniques.read.frames import column_of
from uniques.read.scan import spark_schema

# A smaller file is fetched whole.
_MAX_SMALL_BYTES, _MAX_CUT_BYTES = 16 << 20, 128 << 20
_HIDDEN_FROM_SPARK = re.compile(r"[_.].*|.*\._COPYING_", re.DOTALL)
_READ_OPTIONS = {
    # Paths are literal, folders such as day=2 add no column, and no setting lets a file be dropped in silence.
    "__globPaths__": "false",
    "recursiveFileLookup": "true",
    "ignoreCorruptFiles": "false",
    "ignoreMissingFiles": "false",
    # So that Spark tries the types of every file.
    "mergeSchema": "true",
}


@dataclass(frozen=True)
class RowGroups:
    """Files with the same columns, which Spark has opened."""

    # `data, path, start, size`: the wanted columns, the file, where its part starts, and the size that Spark found.
    rows: DataFrame
    # Yet to be numbered.
    splits: list[Split]

    def frame(self, consumer: Callable[..., Iterator[Any]], schema: pa.Schema) -> DataFrame:
        """The consumer's batches."""
        by_place = {(_path_key(split.path), split.start): split for split in self.splits}
        # The token keeps Spark from taking this plan for an earlier one over files that have changed since.
        function: Any = partial(_feed, by_place, consumer, secrets.token_hex(8))
        return self.rows.mapInArrow(function, spark_schema(schema))


def by_row_groups(
    engine: Engine, files: Mapping[int, InputFile], partitions: int | None, inspect: Inspect
) -> list[RowGroups]:
    """For those of the files, given by index, that are best read so."""
    sizes = {number: file.entry.size for number, file in files.items()}
    share = max(1, -(-sum(sizes.values()) // (partitions or task_count(list(sizes.values()), engine.slots))))
    step = share if partitions else min(_MAX_CUT_BYTES, max(share, _MAX_SMALL_BYTES))
    large = {
        number: file
        for number, file in files.items()
        if sizes[number] > min(step, _MAX_SMALL_BYTES) and not _HIDDEN_FROM_SPARK.fullmatch(file.entry.name)
    }
    alike: dict[tuple[str, str, tuple[str, ...]], list[Split]] = defaultdict(list)
    for number, cut, columnar in _columnar(large, inspect):
        path, size = files[number].entry.path, sizes[number]
        parts = (Split(0, number, path, size, start, start + step, cut) for start in range(0, size, step))
        alike[columnar.shape.format, columnar.schema, cut.columns] += parts
    if alike:
        # With these, Spark cuts at each multiple of `step` and nowhere else.
        engine.set("spark.sql.files.maxPartitionBytes", str(step))
        engine.set("spark.sql.files.minPartitionNum", "1")
        engine.suggest("spark.sql.files.openCostInBytes", str(256 << 10))
        engine.suggest("spark.sql.sources.parallelPartitionDiscovery.parallelism", str(4 * engine.slots))
    opened = (_opened(engine, format_name, columns, splits) for (format_name, _, columns), splits in alike.items())
    return [groups for groups in opened if groups]


def _columnar(files: Mapping[int, InputFile], inspect: Inspect) -> Iterator[tuple[int, Cut, Columnar]]:
    """The first and the last file say whether the others are worth a look. One that is missed is only read slower."""
    named = {number for number, file in files.items() if file.entry.name.lower().endswith((".parquet", ".orc"))}
    for numbers in (sorted(named), sorted(files.keys() - named)):
        if any(cut and cut.columnar for cut in map(inspect, numbers[:1] + numbers[-1:])):
            cuts = zip(numbers, at_once(inspect, numbers), strict=True)
            yield from ((number, cut, cut.columnar) for number, cut in cuts if cut and cut.columnar)


def _opened(engine: Engine, format_name: str, columns: Sequence[str], splits: list[Split]) -> RowGroups | None:
    paths = [split.path for split in splits if not split.start]
    try:
        rows = engine.spark.read.options(**_READ_OPTIONS).format(format_name).load(paths)
    except (PySparkException, Py4JJavaError):
        # Spark lacks some of Parquet's types, such as nanoseconds.
        return None
    wanted = [column_of(rows, column) for column in columns] or [F.lit(0)]
    data = F.struct(*(column.alias(f"c{index}") for index, column in enumerate(wanted)))
    rows = rows.select(data, "_metadata.file_path", "_metadata.file_block_start", "_metadata.file_size")
    return RowGroups(rows.toDF("data", "path", "start", "size"), splits)


class _Run(NamedTuple):
    """Rows that follow each other in one part of one file."""

    split: Split
    rows: pa.StructArray


def _feed(
    splits: Mapping[tuple[str, int], Split], consumer: Callable[..., Iterator[Any]], _token: str, batches: Iterator[Any]
) -> Iterator[Any]:
    by_split = groupby(_runs(splits, batches), lambda run: run.split)
    yield from consumer((split, Decoded(run.rows for run in runs)) for split, runs in by_split)
    # A consumer stops at a fault, but Spark takes unread input for a crash.
    for _ in batches:
        pass


def _runs(splits: Mapping[tuple[str, int], Split], batches: Iterator[pa.RecordBatch]) -> Iterator[_Run]:
    for batch in batches:
        data, paths, starts, sizes = batch.columns
        changes = pc.or_(pc.not_equal(paths[1:], paths[:-1]), pc.not_equal(starts[1:], starts[:-1]))
        edges = [0, *(index + 1 for index in pc.indices_nonzero(changes).to_pylist())] if len(batch) else []
        for first, end in zip(edges, [*edges[1:], len(batch)], strict=False):
            path = _path_key(unquote(paths[first].as_py()))
            if (path, 0) not in splits:
                raise DataError(f"{path}: Spark read this file in the place of another. Rename it to plain letters.")
            whole = splits[path, 0]
            if sizes[first].as_py() != whole.size:
                raise DataError(f"{whole.path}: it changed during the run. Run again when nothing is writing it.")
            if (split := splits.get((path, starts[first].as_py()))) is None:
                raise DataError(f"{whole.path}: Spark has cut it anew since the run. Run the job again.")
            yield _Run(split, data[first:end])


def _path_key(path: str) -> str:
    """Hadoop prints `scheme:///a` as `scheme:/a`."""
    return re.sub(r":/+", ":/", path, count=1)
