"""A table as a source. Its rows go through the same tasks, and so the same rules, as the records of files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pyarrow as pa

from uniques.engines.engine import Engine
from uniques.engines.spark.connectors import open_table
from uniques.errors import UniquesError, UsageError
from uniques.formats.opening import Opened
from uniques.formats.records import Shape
from uniques.formats.typed import TypedBlock, leaf, leaf_type, leaves, portable
from uniques.read.account import Account, Fault
from uniques.read.audit import add_up
from uniques.read.files.listing import PACKED_BY
from uniques.read.files.splits import Cut, plan_tasks, task_count
from uniques.read.frames import FrameSource
from uniques.read.held import run_listed
from uniques.read.scan import Scan, Source, spark_schema
from uniques.read.tables.columns import Column
from uniques.read.tables.pieces import Piece, read_pieces
from uniques.read.tables.snapshot import Connector, Snapshot
from uniques.read.task import Tables, Task
from uniques.values.columns import column_finder, fold

# The way to a wanted column through the table's structs. It is empty for one that the table may lack, and does.
Path = tuple[str, ...]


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
class TableSource(Source):
    """Its rows are all read, so that the ledger can count those that `--where` drops."""

    snapshot: Snapshot

    @property
    def size(self) -> int:
        return PACKED_BY * (self.snapshot.size or 0)

    def type_of(self, column: str) -> str | None:
        kind = leaf_type(self._record_type, column)
        return None if kind in (None, pa.string()) else spark_schema(pa.schema({"v": kind}))[0].dataType.simpleString()

    def preview(self, task: Task) -> None:
        self._paths(task)

    def scan(self, engine: Engine, task: Task) -> Scan:
        name, paths = self.snapshot.name, self._paths(task)
        columns = self.snapshot.columns
        if task.wanted.with_record:
            task = replace(task, record_type=self._record_type)
        else:
            columns = [column for column in columns if any(path[:1] == (column.name,) for path in paths)]
        tasks = list(enumerate(_dealt(self.snapshot.pieces, engine.options.partitions, engine.slots)))
        held, accounts = run_listed(engine, task, TableTask(task, name, columns, paths), tasks)
        # This one stands even if the table is empty.
        start = Account(-1, 0, name, shape=Shape("table", columns=list(map(".".join, self._leaves))))
        return Scan.of(held, add_up([start, *accounts]))

    @cached_property
    def _record_type(self) -> pa.DataType:
        return pa.struct(portable(self.snapshot.schema))

    @cached_property
    def _leaves(self) -> list[Path]:
        return list(leaves(self.snapshot.schema))

    def _paths(self, task: Task) -> list[Path]:
        names = list(map(".".join, self._leaves))
        may_lack, known = task.wanted.columns_may_lack, set(map(fold, names))
        find = column_finder(names)
        try:
            return [
                () if may_lack and fold(column) not in known else self._leaves[find(column)]
                for column in task.wanted.columns
            ]
        except UsageError as error:
            raise error.saying(f"{self.snapshot.name}: {error}") from None


@dataclass(frozen=True)
class TableTask:
    task: Task
    name: str
    # Those of the table's that are read.
    columns: Sequence[Column]
    paths: Sequence[Path]

    def __call__(self, numbered: tuple[int, Sequence[Piece]]) -> Tables:
        number, pieces = numbered
        account = Account(number, 0, self.name, starts_file=False)

        def tables() -> Tables:
            try:
                blocks = map(self._block, read_pieces(pieces, self.columns))
                yield from self.task.enter(Opened(Shape("table"), blocks), account)
            except UniquesError as error:
                account.fault = Fault.of(error)

        return self.task.finished(tables(), [account])

    def _block(self, numbered: pa.RecordBatch) -> TypedBlock:
        batch = numbered.select(range(len(self.columns)))
        batch = batch.rename_columns([column.name for column in self.columns]) if self.columns else batch
        return TypedBlock.of([leaf(batch, path) for path in self.paths], batch)


def _dealt(pieces: Sequence[Piece], partitions: int | None, slots: int) -> list[list[Piece]]:
    """Small files are packed together, and large ones are cut, as loose files are."""
    sized = [(piece.file.path, piece.file.size) for piece in pieces]
    count = partitions or task_count([size for _, size in sized], slots)
    tasks = plan_tasks(sized, count, lambda index: Cut() if pieces[index].is_cuttable else None)
    return [
        [pieces[each.file].part(each.start, None if each.ends_file else each.end) for each in task] for task in tasks
    ]
