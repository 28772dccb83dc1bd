"""The few steps of a run that depend on the engine, as Spark does them."""

import shutil
import tempfile
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path

from pyspark import StorageLevel
from pyspark.sql import DataFrame, Observation, SparkSession
from pyspark.sql import functions as F

from uniques.engine.shipping import is_local_master, shipped

_ROWS_PER_SHUFFLE_PARTITION = 300_000
_CSV_OPTIONS = {
    "header": "true",
    "escape": '"',
    "emptyValue": "",
    "ignoreLeadingWhiteSpace": "false",
    "ignoreTrailingWhiteSpace": "false",
}


class Engine:
    """One run's use of a session. `close` frees what the run held, and restores the session's settings."""

    has_rdds = True

    def __init__(self, spark: SparkSession) -> None:
        self.spark, self.cleanup = spark, ExitStack()
        self._chosen_by_us: set[str] = set()
        self.prepare()

    def prepare(self) -> None:
        self.cleanup.enter_context(shipped(self.spark))
        self.set("spark.sql.session.timeZone", "UTC")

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
        if (before := self.spark.conf.get(key, None)) is None:
            self.cleanup.callback(self.spark.conf.unset, key)
        else:
            self.cleanup.callback(self.spark.conf.set, key, before)
        self.spark.conf.set(key, value)

    def suggest(self, key: str, value: str) -> None:
        """Change a setting until the run ends, unless the user has chosen it."""
        if key in self._chosen_by_us or self.spark.conf.get(key, None) is None:
            self._chosen_by_us.add(key)
            self.set(key, value)

    def size_shuffles(self, rows: int) -> None:
        waves = 1 + rows // (self.slots * _ROWS_PER_SHUFFLE_PARTITION)
        self.suggest("spark.sql.shuffle.partitions", str(self.slots * waves))

    def hold(self, frame: DataFrame) -> DataFrame:
        """The same rows, computed once however often the run uses them."""
        self.cleanup.callback(frame.unpersist)
        return frame.persist(StorageLevel.DISK_ONLY)

    def keep(self, frame: DataFrame) -> tuple[DataFrame, int]:
        """The same rows, computed now and usable after the run; and their number."""
        kept = frame.persist()
        return kept, kept.count()

    def by_range(self, frame: DataFrame, columns: Sequence[str]) -> DataFrame:
        """Shuffle so that grouping by these columns, and then sorting by them, need no further shuffle."""
        return frame.repartitionByRange(int(self.spark.conf.get("spark.sql.shuffle.partitions") or 1), *columns)

    def write(self, frame: DataFrame, uri: str, file_format: str, counted: bool = False) -> int | None:
        """Write `part-*` files whose names sort in row order. With `counted`, return the number of rows."""
        # Counting is exact here, above the last shuffle: Spark adds up each result task's metrics once.
        observation = Observation()
        rows = frame.observe(observation, F.count(F.lit(1)).alias("rows")) if counted else frame
        options = _CSV_OPTIONS if file_format == "csv" else {}
        rows.write.format(file_format).options(**options, maxRecordsPerFile="0").save(uri)
        return int(observation.get["rows"]) if counted else None

    def spool(self, lines: DataFrame, counted: bool) -> tuple[Iterator[bytes], int | None]:
        """Compute a frame of lines in full, so that a failure prints nothing; then give them as chunks of text."""
        if not self.is_local:
            held = self.hold(lines)
            return _encoded(held.toLocalIterator()), held.count()
        folder = self.scratch() / "lines"
        count = self.write(lines, f"file://{folder}", "text", counted)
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


def _encoded(rows: Iterator[Sequence[str]]) -> Iterator[bytes]:
    while batch := list(islice(rows, 10_000)):
        yield "".join(f"{row[0]}\n" for row in batch).encode()


def _content(files: list[Path]) -> Generator[bytes, None, None]:
    for path in files:
        with path.open("rb") as file:
            while chunk := file.read(1 << 20):
                yield chunk
