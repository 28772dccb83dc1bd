"""The few steps of a run that depend on the engine, as Spark does them."""

import shutil
import tempfile
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from pyspark import StorageLevel
from pyspark.sql import Column, DataFrame, Observation, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from uniques.spark.sharing import all_parts_arrive
from uniques.spark.shipping import is_local_master, shipped

_ROWS_PER_SHUFFLE_PARTITION = 1_000_000
# Java serialisation holds on to each task's last 100 cached batches, and a caller's heap may be just 1 GiB.
CACHED_BATCH_ROWS = "spark.sql.inMemoryColumnarStorage.batchSize"
# In place of a column to add up: count the rows.
EVERY_ROW = "*"
NO_CALL_SITES = {"spark.python.sql.dataFrameDebugging.enabled": "false"}
# How to stop what was started, given whether the work went well.
Stops = list[Callable[[bool], None]]
Render = Callable[[Iterator[Any]], Iterator[Any]]


class Engine:
    """One run's use of a session. `close` frees what the run held, and restores the session's settings."""

    def __init__(self, spark: SparkSession) -> None:
        self.spark, self.cleanup = spark, ExitStack()
        self._chosen_by_us: set[str] = set()
        self.prepare()

    def prepare(self) -> None:
        self.cleanup.enter_context(shipped(self.spark))
        self.set("spark.sql.session.timeZone", "UTC")
        self.suggest(CACHED_BATCH_ROWS, "256")

    def close(self) -> None:
        self.cleanup.close()

    @property
    def is_local(self) -> bool:
        """Whether tasks run on this machine, and so see its files."""
        return is_local_master(self.spark.sparkContext.master)

    @property
    def slots(self) -> int:
        return int(self.spark.sparkContext.defaultParallelism)

    def set(self, key: str, value: str) -> None:
        """Change a setting until the run ends."""
        self.cleanup.enter_context(self.setting(key, value))

    @contextmanager
    def setting(self, key: str, value: str) -> Iterator[None]:
        before = self.spark.conf.get(key, None)
        self.spark.conf.set(key, value)
        try:
            yield
        finally:
            if before is None:
                self.spark.conf.unset(key)
            else:
                self.spark.conf.set(key, before)

    def suggest(self, key: str, value: str) -> None:
        """Change a setting until the run ends, unless the user has chosen it."""
        if key in self._chosen_by_us or self.spark.conf.get(key, None) is None:
            self._chosen_by_us.add(key)
            self.set(key, value)

    def size_shuffles(self, rows: int) -> None:
        waves = 1 + rows // (self.slots * _ROWS_PER_SHUFFLE_PARTITION)
        self.suggest("spark.sql.shuffle.partitions", str(self.slots * waves))
        # This small table in front of each aggregate catches near repeats, which the tasks have folded already.
        self.suggest("spark.sql.codegen.aggregate.map.twolevel.enabled", "false")

    def hold(self, frame: DataFrame) -> DataFrame:
        """The same rows, computed once however often the run uses them."""
        self.cleanup.callback(frame.unpersist)
        return frame.persist(StorageLevel.DISK_ONLY)

    def keep(self, frame: DataFrame) -> tuple[DataFrame, int]:
        """The same rows, computed now and usable after the run; and their number."""
        # Otherwise a result of ten rows is kept, and later written, in as many parts as the shuffle had.
        self.suggest("spark.sql.optimizer.canChangeCachedPlanOutputPartitioning", "true")
        kept = frame.persist()
        return kept, kept.count()

    def by_range(self, frame: DataFrame, columns: Sequence[str]) -> DataFrame:
        """Shuffle so that grouping by these columns, and then sorting by them, need no further shuffle."""
        return frame.repartitionByRange(int(self.spark.conf.get("spark.sql.shuffle.partitions") or 1), *columns)

    def write(
        self, frame: DataFrame, uri: str, file_format: str, summed: str | None = None, render: Render | None = None
    ) -> int | None:
        """Write `part-*` files, "text" or "parquet", numbered in row order. Returns the sum of column `summed`.

        Text is one column of lines, or what `render` makes of the rows.
        """
        with ExitStack() as checks:
            if not self.is_local and uri.startswith("file:"):
                frame = self.hold(frame)
                checks.enter_context(all_parts_arrive(frame, Path(uri.removeprefix("file://")), self.slots))
            # Counting is exact here, above the last shuffle: Spark adds up each result task's metrics once.
            observation = Observation()
            rows = frame.observe(observation, total(summed)) if summed else frame
            _rendered(rows, render).write.format(file_format).options(maxRecordsPerFile="0").save(uri)
        return int(observation.get["total"]) if summed else None

    def spool(self, frame: DataFrame, summed: str | None, render: Render | None) -> tuple[Iterator[bytes], int | None]:
        """Compute all the lines, so that a failure prints nothing; then give them as chunks of text."""
        if not self.is_local:
            frame = self.hold(frame)
            found = frame.agg(total(summed or EVERY_ROW)).collect()[0][0]
            return _encoded(_rendered(frame, render).toLocalIterator()), found
        folder = self.scratch() / "lines"
        count = self.write(frame, f"file://{folder}", "text", summed, render)
        return self.cleanup.enter_context(closing(_content(sorted(folder.glob("part-*"))))), count

    def scratch(self) -> Path:
        """A private local folder that lasts as long as the run."""
        folder = tempfile.mkdtemp(prefix="uniques-")
        self.cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)

    def progress(self) -> tuple[int, int] | None:
        """Tasks done and in all, of the stages that are running."""
        tracker = self.spark.sparkContext.statusTracker()
        stages = [stage for stage in map(tracker.getStageInfo, tracker.getActiveStageIds()) if stage]
        return (sum(s.numCompletedTasks for s in stages), sum(s.numTasks for s in stages)) if stages else None


def scratch_until(stops: Stops) -> Path:
    folder = tempfile.mkdtemp(prefix="uniques-")
    stops.append(lambda _: shutil.rmtree(folder, ignore_errors=True))
    return Path(folder)


def total(column: str) -> Column:
    return F.coalesce(F.sum(F.lit(1) if column == EVERY_ROW else column), F.lit(0)).alias("total")


def _rendered(frame: DataFrame, render: Any) -> DataFrame:
    # Renamed, because mapInArrow takes a dot in a name for a path.
    plain = frame.toDF(*(f"c{index}" for index in range(len(frame.columns))))
    return plain.mapInArrow(render, T.StructType().add("line", T.StringType())) if render else frame


def _encoded(rows: Iterator[Sequence[str]]) -> Iterator[bytes]:
    while batch := list(islice(rows, 10_000)):
        yield "".join(f"{row[0]}\n" for row in batch).encode()


def _content(files: list[Path]) -> Generator[bytes, None, None]:
    for path in files:
        with path.open("rb") as file:
            while chunk := file.read(1 << 20):
                yield chunk
