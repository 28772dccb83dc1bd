"""A table as a source. Its rows go through the same tasks, and so the same rules, as the records of files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import pyarrow as pa

from uniques.engines.engine import Engine
from uniques.engines.spark.connectors import open_table
from uniques.read.files.listing import PACKED_BY
from uniques.read.files.splits import Cut, plan_tasks, task_count
from uniques.read.frames import FrameSource
from uniques.read.scan import Scan, Source
from uniques.read.tables.columns import Column
from uniques.read.tables.pieces import Piece, read_pieces
from uniques.read.tables.snapshot import Connector, Snapshot
from uniques.read.task import Task
from uniques.read.typed_rows import Part, TypedRows


def table_source(snapshot: Snapshot) -> Source:
    return ConnectorSource(snapshot.name, snapshot.connector) if snapshot.connector else TableSource(snapshot)


@dataclass(frozen=True)
class ConnectorSource(Source):
    """A table that only the engine can open."""

    name: str
    connector: Connector

    @property
    def connectors(self) -> frozenset[str]:
        return frozenset([self.connector.kind])

    def opened(self, engine: Engine) -> Source:
        with engine.as_caller():
            table = open_table(engine, self.connector.kind, self.connector.place, self.connector.reason)
        return FrameSource(table, self.name)

    def scan(self, engine: Engine, task: Task) -> Scan:
        return self.opened(engine).scan(engine, task)


@dataclass(frozen=True)
class TableSource(TypedRows):
    snapshot: Snapshot

    @property
    def name(self) -> str:
        return self.snapshot.name

    @property
    def size(self) -> int:
        return PACKED_BY * (self.snapshot.size or 0)

    @property
    def schema(self) -> pa.Schema:
        return self.snapshot.schema

    def parts(self, engine: Engine, names: Sequence[str]) -> Sequence[Part]:
        columns = [column for column in self.snapshot.columns if column.name in names]
        tasks = _dealt(self.snapshot.pieces, engine.options.partitions, engine.slots)
        return [partial(_batches, pieces, columns) for pieces in tasks]


def _batches(pieces: Sequence[Piece], columns: Sequence[Column]) -> Iterator[pa.RecordBatch]:
    for numbered in read_pieces(pieces, columns):
        batch = numbered.select(range(len(columns)))
        yield batch.rename_columns([column.name for column in columns]) if columns else batch


def _dealt(pieces: Sequence[Piece], partitions: int | None, slots: int) -> list[list[Piece]]:
    """Small files are packed together, and large ones are cut, as loose files are."""
    sized = [(piece.file.path, piece.file.size) for piece in pieces]
    count = partitions or task_count([size for _, size in sized], slots)
    tasks = plan_tasks(sized, count, lambda index: Cut() if pieces[index].is_cuttable else None)
    return [
        [pieces[each.file].part(each.start, None if each.ends_file else each.end) for each in task] for task in tasks
    ]
