"""A result that outlasts its run. Sail has no cache, so the rows are saved, and one task reads them back in order."""

import os
import secrets
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.connect.dataframe import DataFrame as ConnectFrame
from pyspark.sql.types import StructField, StructType

from uniques.engines.private import arrow_schema, recast
from uniques.engines.scratch import new_file, process_folder
from uniques.errors import UniquesError

# Rows up to this size travel inside their frame, and need no file.
KEPT_IN_MEMORY = 1 << 20


class KeptFrame(ConnectFrame):
    rows_file: Path

    def unpersist(self, blocking: bool = False) -> DataFrame:
        self.rows_file.unlink(missing_ok=True)
        return self


def kept_frame(spark: SparkSession, schema: StructType, tables: Iterator[pa.Table]) -> tuple[DataFrame, int]:
    """The frame and its number of rows. The tables' columns are named c0, c1 and on."""
    plain = StructType([StructField(f"c{index}", field.dataType) for index, field in enumerate(schema)])
    path, count, saved = process_folder() / f"result-{secrets.token_hex(8)}", 0, arrow_schema(plain)
    try:
        with new_file(path) as file, pa.ipc.new_stream(file, saved) as writer:
            for table in tables:
                writer.write_table(table.cast(saved))
                count += len(table)
    except BaseException:
        path.unlink(missing_ok=True)
        raise
    rows: bytes | str = str(path)
    if path.stat().st_size <= KEPT_IN_MEMORY:
        rows = path.read_bytes()
        path.unlink()
    read: Any = partial(_batches, rows)
    kept: KeptFrame = recast(spark.range(0, 1, 1, 1).mapInArrow(read, plain).toDF(*schema.names), KeptFrame)
    kept.rows_file = path
    return kept, count


def _batches(rows: bytes | str, starts: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Sail's own readers would take a lost file for one with no rows."""
    if isinstance(rows, str) and not os.path.exists(rows):
        raise UniquesError(f"the rows of this result have been freed, or {rows} was removed. Run the job again.")
    if sum(map(len, starts)):
        yield from pa.ipc.open_stream(rows)
