"""Runs a function over files inside Spark's tasks."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import IO, Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from uniques.engines.engine import Engine
from uniques.read.files.listing import InputFile
from uniques.read.files.remote import cut_size, over_sources, plan_source
from uniques.read.files.splits import Cut, Split, plan_tasks, task_count
from uniques.read.files.window import feed_task, version_of
from uniques.read.scan import spark_schema

# Called once in each task, with its splits in order. Each stream holds its split's bytes; read it before the next.
Consumer = Callable[[Iterator[tuple[Split, IO[bytes]]]], Iterator[pa.RecordBatch]]


def over_files(
    engine: Engine,
    files: Sequence[InputFile],
    consumer: Consumer,
    schema: pa.Schema,
    partitions: int | None = None,
    inspect: Callable[[int], Cut | None] = lambda _: None,
) -> DataFrame:
    """The consumer's batches. A file is cut only if `inspect` of its index allows."""
    local = [number for number, file in enumerate(files) if file.filesystem.is_direct]
    remote = {number: file for number, file in enumerate(files) if not file.filesystem.is_direct}
    sized = [(files[number].entry.path, files[number].entry.size) for number in local]
    count = partitions or task_count([size for _, size in sized], engine.slots)
    tasks = plan_tasks(sized, count, lambda index: inspect(local[index])) if local else []
    versions = {number: version_of(files[number].entry, may_be_a_copy=not engine.is_local) for number in local}

    def placed(split: Split) -> Split:
        number = local[split.file]
        return replace(split, file=number, version=versions[number], name=files[number].name)

    tasks = [list(map(placed, task)) for task in tasks]
    if not remote:
        return _over_tasks(engine, tasks, consumer, spark_schema(schema))

    cut = cut_size(list(remote.values()), engine.slots, partitions)
    sources = [plan_source(engine, number, file, cut, inspect) for number, file in remote.items()]
    _number_in_input_order([*tasks, *(source.splits for source in sources)])
    frames = over_sources(engine, sources, cut, consumer, spark_schema(schema))
    frames += [_over_tasks(engine, tasks, consumer, spark_schema(schema))] if tasks else []
    return reduce(lambda one, other: one.union(other), frames)


def _over_tasks(engine: Engine, tasks: list[list[Split]], consumer: Consumer, schema: StructType) -> DataFrame:
    # The token keeps Spark from taking this plan for an earlier one over files that have changed since.
    function: Any = partial(feed_task, tasks, consumer, secrets.token_hex(8))
    return engine.spark.range(0, len(tasks), 1, max(1, len(tasks))).mapInArrow(function, schema)


def _number_in_input_order(groups: list[list[Split]]) -> None:
    places = sorted((split.file, split.start) for group in groups for split in group)
    indexes = {place: index for index, place in enumerate(places)}
    for group in groups:
        group[:] = [replace(split, index=indexes[split.file, split.start]) for split in group]
