"""Runs a function over files inside Spark's tasks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import IO

import pyarrow as pa
from pyspark.sql import DataFrame

from uniques.engines.engine import Engine
from uniques.read.files.listing import InputFile
from uniques.read.files.remote import over_blocks
from uniques.read.files.remote_splits import remote_tasks
from uniques.read.files.row_groups import by_row_groups
from uniques.read.files.splits import Cut, Split, plan_tasks, task_count
from uniques.read.files.window import in_windows, version_of
from uniques.read.held import over_inputs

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
    remote = {number: file for number, file in enumerate(files) if not file.filesystem.is_direct}
    tasks = local_tasks(engine, files, partitions, inspect)
    if not remote:
        return over_inputs(engine, tasks, partial(in_windows, consumer), schema)

    decoded = by_row_groups(engine, remote, partitions, inspect)
    taken = {split.file for groups in decoded for split in groups.splits}
    streamed = {number: file for number, file in remote.items() if number not in taken}
    streaming = remote_tasks(streamed, engine.slots, partitions, inspect)
    _number_in_input_order([*tasks, *streaming, *(groups.splits for groups in decoded)])
    frames = [groups.frame(consumer, schema) for groups in decoded]
    frames += [over_blocks(engine, streamed, streaming, consumer, schema)] if streaming else []
    frames += [over_inputs(engine, tasks, partial(in_windows, consumer), schema)] if tasks else []
    return reduce(lambda one, other: one.union(other), frames)


def local_tasks(
    engine: Engine, files: Sequence[InputFile], partitions: int | None, inspect: Callable[[int], Cut | None]
) -> list[list[Split]]:
    """The splits of each task, for those of the files that Python can open by itself."""
    local = [number for number, file in enumerate(files) if file.filesystem.is_direct]
    sized = [(files[number].entry.path, files[number].entry.size) for number in local]
    count = partitions or task_count([size for _, size in sized], engine.slots)
    tasks = plan_tasks(sized, count, lambda index: inspect(local[index])) if local else []
    versions = {number: version_of(files[number].entry, may_be_a_copy=not engine.is_local) for number in local}

    def placed(split: Split) -> Split:
        number = local[split.file]
        return replace(split, file=number, version=versions[number], name=files[number].name)

    return [list(map(placed, task)) for task in tasks]


def _number_in_input_order(groups: list[list[Split]]) -> None:
    places = sorted((split.file, split.start) for group in groups for split in group)
    indexes = {place: index for index, place in enumerate(places)}
    for group in groups:
        group[:] = [replace(split, index=indexes[split.file, split.start]) for split in group]
