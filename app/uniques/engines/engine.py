"""The few steps of a run that depend on the engine, as Spark does them."""

import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import Column, DataFrame, Observation, SparkSession
from pyspark.sql import functions as F
from pyspark.sql import types as T

from uniques.engines import private
from uniques.engines.batches import as_parcels, fetched, joined_lines, numbered_columns
from uniques.engines.options import EngineOptions
from uniques.engines.scratch import clear_abandoned, scratch_folder
from uniques.engines.settings import TIME_ZONE, changes, is_of_meaning, turns_of
from uniques.engines.shipping import is_connect, is_local_master, sent_file, shipped
from uniques.engines.spark.sharing import all_parts_arrive

_ROWS_PER_SHUFFLE_PARTITION = 1_000_000
# Java serialisation holds on to each task's last 100 cached batches, and a caller's heap may be just 1 GiB.
CACHED_BATCH_ROWS = "spark.sql.inMemoryColumnarStorage.batchSize"
# In place of a column to add up: count the rows.
EVERY_ROW = "*"
SUBFOLDER = "uniques_subfolder"
# The relative standard error of an estimate. Spark's sketch grows fourfold each time that this is halved.
APPROX_ERROR = 0.02
_SECONDS_TO_GO_IDLE = 1
Render = Callable[[Iterator[Any]], Iterator[Any]]


class Engine:
    """One run's use of a session. `close` frees what the run held, and restores the session's settings."""

    # For the ledger.
    name = "spark"
    # Which of `sql.dialects` writes the user's SQL for it.
    dialect = "spark"
    # Whether Spark's connectors for tables can be loaded into it.
    has_connectors = True
    # Whether tasks are threads of this process. They then share its objects, and need no cache to hand over rows.
    runs_tasks_here = False

    def __init__(self, spark: SparkSession, options: EngineOptions, is_ours: bool = False) -> None:
        """`is_ours` says that we started the session."""
        self.spark, self.options, self.is_ours, self.cleanup = spark, options, is_ours, ExitStack()
        # For standard error.
        self.notes: list[str] = []
        self._chosen_by_us: set[str] = set()
        self._before_pinning: dict[str, str | None] = {}
        self._held: list[DataFrame] = []
        # The tables that the run has opened: from the name that the engine was given to the one that the user knows.
        self.tables: dict[str, str] = {}
        try:
            zone = self._take_turn()
            # The time zone in which the caller sees timestamps.
            self.callers_zone = None if is_ours else zone
            clear_abandoned()
            self.choose(options.settings)
            self.pin()
            self.prepare()
        except BaseException:
            self.close()
            raise

    def _take_turn(self) -> str:
        """Wait for other threads' runs. Returns the session's time zone outside any run."""
        turns = turns_of(self.spark)
        self.cleanup.enter_context(turns.lock)
        turns.zones.append(str(self.spark.conf.get(TIME_ZONE)))
        self.cleanup.callback(turns.zones.pop)
        return turns.zones[0]

    def choose(self, settings: Mapping[str, str]) -> None:
        """The others took effect when the session started, or cannot any more."""
        for key, value in settings.items():
            if self.spark.conf.isModifiable(key):
                self.set(key, value)

    def pin(self) -> None:
        held = self.held_settings()
        for key, value in changes(held).items():
            # A static setting cannot be unset.
            if value is not None or self.spark.conf.isModifiable(key):
                self.set(key, value)
                self._before_pinning[key] = held.get(key)

    @contextmanager
    def as_caller(self) -> Iterator[None]:
        """Inside, expressions mean what they do for the session's owner. A caller's DataFrame or view needs that."""
        with ExitStack() as stack:
            for key, value in self._before_pinning.items():
                if self.callers_zone is not None and is_of_meaning(key):
                    stack.enter_context(self.setting(key, value))
            yield

    def held_settings(self) -> dict[str, str]:
        return private.held_settings(self.spark)

    def prepare(self) -> None:
        self.cleanup.enter_context(shipped(self.spark))
        self.suggest(CACHED_BATCH_ROWS, "256")
        self.cleanup.enter_context(self.freeing())

    @contextmanager
    def freeing(self) -> Iterator[None]:
        """Afterwards, the cached blocks and shuffle files of the run are gone."""
        first = private.next_shuffle(self.spark)
        try:
            yield
        finally:
            deadline = time.monotonic() + _SECONDS_TO_GO_IDLE
            while not (is_idle := private.is_idle(self.spark)) and time.monotonic() < deadline:
                time.sleep(0.02)
            # Neither a task that still writes a block nor a lost executor is waited for.
            wait = is_idle and self.is_local
            for frame in reversed(self._held):
                frame.unpersist(wait)
            # A job of another thread may have shuffles among ours. Then Spark's own cleaner must tell them apart.
            if is_idle:
                private.remove_shuffle_files(self.spark, range(first + 1, private.next_shuffle(self.spark)), wait)

    def close(self) -> None:
        self.cleanup.close()

    @property
    def is_local(self) -> bool:
        """Whether tasks run on this machine, and so see its files."""
        return is_local_master(self.spark.sparkContext.master)

    @property
    def reaches_hadoop(self) -> bool:
        """Whether this process can list and publish files on HDFS and S3 through the session."""
        return not is_connect(self.spark)

    @property
    def slots(self) -> int:
        return int(self.spark.sparkContext.defaultParallelism)

    def set(self, key: str, value: str | None) -> None:
        """Change a setting until the run ends. None stands for Spark's default."""
        self.cleanup.enter_context(self.setting(key, value))

    @contextmanager
    def setting(self, key: str, value: str | None) -> Iterator[None]:
        before = self.spark.conf.get(key, None)
        try:
            self._put(key, value)
            yield
        finally:
            self._put(key, before)

    def _put(self, key: str, value: str | None) -> None:
        if value is None:
            self.spark.conf.unset(key)
        else:
            self.spark.conf.set(key, value)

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
        # Spark knows a cache by its plan, so freeing ours would free the caller's.
        if frame.storageLevel.useDisk or frame.storageLevel.useMemory:
            return frame
        self._held.append(frame)
        return frame.persist(StorageLevel.DISK_ONLY)

    def settle(self, frame: DataFrame) -> tuple[DataFrame, int]:
        """The same rows, computed now and with no plan behind them, which would grow in a loop; and their number."""
        # Through the cache Spark learns their true size. Its estimate would be multiplied in each round's joins.
        held = self.hold(frame)
        count = held.count()
        return held.select("*").localCheckpoint(eager=False), count

    def keep(self, frame: DataFrame) -> tuple[DataFrame, int]:
        """The same rows, computed now and usable after the run; and their number."""
        # Otherwise a result of ten rows is kept, and later written, in as many parts as the shuffle had.
        self.suggest("spark.sql.optimizer.canChangeCachedPlanOutputPartitioning", "true")
        kept = frame.persist()
        return kept, kept.count()

    def estimate(self, column: Column | str) -> Column:
        """An aggregate: the number of distinct values, with a standard error of APPROX_ERROR at most."""
        return F.approx_count_distinct(column, APPROX_ERROR)

    def select(self, frame: DataFrame, columns: Sequence[str | Column]) -> DataFrame:
        """For a selection that may start with all the fields of a struct, as `name.*`."""
        return frame.select(*columns)

    def by_range(self, frame: DataFrame, columns: Sequence[str]) -> DataFrame:
        """Shuffle so that grouping by these columns, and then sorting by them, need no further shuffle."""
        return frame.repartitionByRange(int(self.spark.conf.get("spark.sql.shuffle.partitions") or 1), *columns)

    def write(
        self, frame: DataFrame, uri: str, file_format: str, summed: str | None = None, render: Render | None = None
    ) -> int | None:
        """Write `part-*` files, "text" or "parquet", numbered in row order. Returns the sum of column `summed`.

        Text is one column of lines, or what `render` makes of the rows. With a second column SUBFOLDER, by which
        the rows are sorted first, each goes to the folder `SUBFOLDER=value`.
        """
        with ExitStack() as checks:
            if not self.is_local and uri.startswith("file:"):
                frame = self.hold(frame)
                checks.enter_context(all_parts_arrive(frame, Path(uri.removeprefix("file://")), self.slots))
            # Counting is exact here, above the last shuffle: Spark adds up each result task's metrics once.
            observation = Observation()
            rows = frame.observe(observation, total(summed)) if summed else frame
            by = [SUBFOLDER] if SUBFOLDER in frame.columns else []
            _rendered(rows, render).write.partitionBy(by).format(file_format).save(uri)
        return int(observation.get["total"]) if summed else None

    def spool(self, frame: DataFrame, summed: str | None, render: Render | None) -> tuple[Iterator[bytes], int | None]:
        """Compute all the lines, so that a failure prints nothing; then give them as chunks of text."""
        if not self.is_local:
            frame = self.hold(frame)
            found = frame.agg(total(summed or EVERY_ROW)).collect()[0][0]
            lines = self.batches(_rendered(frame, render))
            return (joined_lines(batch.column(0)) for batch in lines), found
        folder = self.scratch() / "lines"
        count = self.write(frame, f"file://{folder}", "text", summed, render)
        return self.cleanup.enter_context(closing(_content(sorted(folder.glob("part-*"))))), count

    def batches(self, frame: DataFrame) -> Iterator[pa.RecordBatch]:
        """The rows in order, a few at a time, with the columns named c0, c1 and on."""
        with self.setting(CACHED_BATCH_ROWS, "1"):
            parcels = self.hold(as_parcels(frame))
            size = parcels.agg(F.sum(F.length("parcel"))).collect()[0][0]
        return fetched(parcels, size) if size else iter(())

    def share(self, path: str) -> Callable[[], str]:
        """Get a local file to the tasks. There, the function that is returned gives its path."""
        return (lambda: path) if self.is_local else sent_file(self.spark, path)

    def scratch(self) -> Path:
        """A private local folder that lasts as long as the run."""
        return self.cleanup.enter_context(scratch_folder())

    def progress(self) -> tuple[int, int] | None:
        """Tasks done and in all, of the stages that are running."""
        tracker = self.spark.sparkContext.statusTracker()
        stages = [stage for stage in map(tracker.getStageInfo, tracker.getActiveStageIds()) if stage]
        return (sum(s.numCompletedTasks for s in stages), sum(s.numTasks for s in stages)) if stages else None


def total(column: str) -> Column:
    return F.coalesce(F.sum(F.lit(1) if column == EVERY_ROW else column), F.lit(0)).alias("total")


def _rendered(frame: DataFrame, render: Any) -> DataFrame:
    lines = T.StructType().add("line", T.StringType())
    return numbered_columns(frame).mapInArrow(render, lines) if render else frame


def _content(files: list[Path]) -> Generator[bytes, None, None]:
    for path in files:
        with path.open("rb") as file:
            while chunk := file.read(1 << 20):
                yield chunk
