"""The steps of a run that Sail does in another way than Spark."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StructField, StructType

from uniques.engines.batches import joined_lines, numbered_columns
from uniques.engines.engine import EVERY_ROW, SUBFOLDER, Engine, Render
from uniques.engines.machine import core_count
from uniques.engines.private import arrow_schema, held_remote_settings, streamed_answer
from uniques.engines.sail.kept import kept_frame
from uniques.engines.scratch import new_file
from uniques.errors import UsageError

_MANY_FIELDS = 300


class SailEngine(Engine):
    name = dialect = "sail"
    has_connectors = False
    runs_tasks_here = True

    def choose(self, settings: Mapping[str, str]) -> None:
        for key in settings:
            if not self.spark.conf.isModifiable(key):
                raise UsageError(f"--conf {key}: Sail has no such setting. Leave it out, or use --engine spark.")
        super().choose(settings)

    def held_settings(self) -> dict[str, str]:
        return held_remote_settings(self.spark)

    def prepare(self) -> None:
        """Python runs in this process, and all that a run holds is in its scratch folders."""

    @property
    def is_local(self) -> bool:
        return True

    @property
    def slots(self) -> int:
        return core_count()

    def size_shuffles(self, rows: int) -> None:
        return

    def hold(self, frame: DataFrame) -> DataFrame:
        # Sail ignores `persist`.
        folder = self.scratch()
        frame.write.options(compression="uncompressed", dictionaryEnabled="false", statisticsEnabled="none").parquet(
            f"{folder}/rows/"
        )
        return self.spark.read.schema(frame.schema).parquet(f"{folder}/rows/")

    def settle(self, frame: DataFrame) -> tuple[DataFrame, int]:
        held = self.hold(frame)
        return held, held.count()

    def keep(self, frame: DataFrame) -> tuple[DataFrame, int]:
        return kept_frame(self.spark, frame.schema, _tables(numbered_columns(frame)))

    def batches(self, frame: DataFrame) -> Iterator[pa.RecordBatch]:
        return (batch for table in _tables(numbered_columns(frame)) for batch in table.to_batches())

    def estimate(self, column: Column | str) -> Column:
        """Sail takes no bound, and only some types. Its sketch has 2^14 registers: a standard error of 0.8%."""
        return F.approx_count_distinct((F.col(column) if isinstance(column, str) else column).cast("string"))

    def select(self, frame: DataFrame, columns: Sequence[str | Column]) -> DataFrame:
        """Sail's time to plan `name.*` grows with the square of the fields, so Arrow takes a wide struct apart."""
        first, *others = columns
        if isinstance(first, str) and first.endswith(".*"):
            packed = frame.select(first.removesuffix(".*"), *others)
            struct: Any = packed.schema[0].dataType
            if len(struct) > _MANY_FIELDS:
                fields = [*struct, *packed.schema.fields[1:]]
                numbered = StructType([StructField(f"c{n}", field.dataType) for n, field in enumerate(fields)])
                return packed.mapInArrow(_flattened, numbered).toDF(*(field.name for field in fields))
        return frame.select(*columns)

    def by_range(self, frame: DataFrame, columns: Sequence[str]) -> DataFrame:
        return frame

    def write(
        self, frame: DataFrame, uri: str, file_format: str, summed: str | None = None, render: Render | None = None
    ) -> int:
        """Sail spreads whatever follows a sort over its threads, which mixes the rows up. So we write them here."""
        folder, count = Path(uri.removeprefix("file://")), 0
        folder.mkdir()

        def batches() -> Iterator[pa.RecordBatch]:
            nonlocal count
            for table in _tables(frame):
                count += len(table) if summed in (None, EVERY_ROW) else pc.sum(table[summed]).as_py() or 0
                yield from table.to_batches()

        def save(into: Path, rows: Iterator[pa.RecordBatch]) -> None:
            with new_file(into / "part-00000") as file:
                if file_format == "text":
                    file.writelines(joined_lines(batch.column(0)) for batch in (render(rows) if render else rows))
                    return
                schema = pa.schema([field for field in arrow_schema(frame.schema) if field.name != SUBFOLDER])
                with pq.ParquetWriter(file, schema) as writer:
                    for batch in rows:
                        writer.write_batch(batch.cast(schema))

        if SUBFOLDER not in frame.columns:
            save(folder, batches())
            return count
        for name, runs in groupby(_runs(batches()), itemgetter(0)):
            (subfolder := folder / f"{SUBFOLDER}={name}").mkdir()
            save(subfolder, map(itemgetter(1), runs))
        return count

    def progress(self) -> None:
        return None


def _tables(frame: Any) -> Iterator[pa.Table]:
    """A frame's rows in order, batch by batch. The public `toLocalIterator` would make a Python object of each."""
    return (item for item in streamed_answer(frame) if isinstance(item, pa.Table))


def _flattened(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        columns = [*batch.column(0).flatten(), *batch.columns[1:]]
        yield pa.record_batch(columns, [f"c{n}" for n in range(len(columns))])


def _runs(batches: Iterator[pa.RecordBatch]) -> Iterator[tuple[str, pa.RecordBatch]]:
    for batch in batches:
        for name in batch[SUBFOLDER].unique():
            yield name.as_py(), batch.drop_columns(SUBFOLDER).filter(pc.equal(batch[SUBFOLDER], name))
