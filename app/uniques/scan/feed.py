"""Runs a function over files inside Spark's tasks."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import IO, Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema

from uniques.engine.spark import Engine
from uniques.scan.splits import Cuttable, Split, plan_tasks, task_count
from uniques.scan.window import feed_task
from uniques.storage.listing import InputFile

# Called once in each task, with its splits in order. Each stream holds its split's bytes; read it before the next.
Consumer = Callable[[Iterator[tuple[Split, IO[bytes]]]], Iterator[pa.RecordBatch]]


def over_files(
    engine: Engine,
    files: Sequence[InputFile],
    consumer: Consumer,
    schema: pa.Schema,
    partitions: int | None = None,
    inspect: Callable[[int], Cuttable | None] = lambda _: None,
) -> tuple[DataFrame, list[list[Split]]]:
    """The consumer's batches, and the splits of each task. A file is cut only if `inspect` of its index allows."""
    sized = [(file.entry.path, file.entry.size) for file in files]
    tasks = plan_tasks(sized, partitions or task_count([size for _, size in sized], engine.slots), inspect)
    # The token keeps Spark from taking this plan for an earlier one over files that have changed since.
    function: Any = partial(feed_task, tasks, consumer, secrets.token_hex(8))
    numbers = engine.spark.range(0, len(tasks), 1, len(tasks))
    return numbers.mapInArrow(function, from_arrow_schema(schema, prefer_timestamp_ntz=True)), tasks
