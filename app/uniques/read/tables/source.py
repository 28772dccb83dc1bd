"""A table as a source. Its rows go through the same tasks, and so the same rules, as the records of files."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from uniques.engines.session import Session
from uniques.engines.spark.connectors import open_table
from uniques.errors import UniquesError, UsageError
from uniques.formats.opening import Opened
from uniques.formats.reading import Reading
from uniques.formats.records import Shape
from uniques.formats.typed import TypedBlock, leaf, leaf_type, leaves, portable
from uniques.read.account import Account
from uniques.read.audit import add_up
from uniques.read.files.splits import Cut, plan_tasks, task_count
from uniques.read.frames import FrameSource
from uniques.read.held import run_tasks
from uniques.read.scan import Scan, Source, spark_schema
from uniques.read.tables.columns import Column
from uniques.read.tables.pieces import Piece, read_pieces
from uniques.read.tables.snapshot import Snapshot
from uniques.read.task import Tables, Task, note_fault
from uniques.values.columns import find_column, fold

if TYPE_CHECKING:
    from uniques.read.plan import Plan

# The way to a wanted column through the table's structs. It is empty for one that the table may lack, and does.
Path = tuple[str, ...]


def table_source(session: Session, snapshot: Snapshot, reading: Reading) -> Source:
    if connector := snapshot.connector:
        opener = partial(open_table, kind=connector.kind, place=connector.place, reason=connector.reason)
        return FrameSource(session, lambda: opener(session.engine), reading, snapshot.name)
    return TableSource(session, snapshot, reading)


@dataclass(frozen=True)
class TableSource:
    session: Session
    snapshot: Snapshot
    reading: Reading

    def type_of(self, column: str) -> str | None:
        kind = leaf_type(self._record_type, column)
        return None if kind in (None, pa.string()) else spark_schema(pa.schema({"v": kind}))[0].dataType.simpleString()

    def preview(self, task: Task) -> None:
        self._paths(task)

    def pruned(self, plan: "Plan") -> "TableSource":
        """A table's rows are all read, so that the ledger can count those that `--where` drops."""
        return self

    def scan(self, task: Task) -> Scan:
        engine, name, paths = self.session.engine, self.snapshot.name, self._paths(task)
        columns = self.snapshot.columns
        if task.wanted.with_record:
            task = replace(task, record_type=self._record_type)
        else:
            columns = [column for column in columns if any(path[:1] == (column.name,) for path in paths)]
        tasks = _dealt(self.snapshot.pieces, self.session.options.partitions, engine.slots)
        # The token keeps Spark from taking this plan for an earlier one over a table that has changed since.
        function: Any = partial(_in_task, TableTask(task, name, columns, paths), tasks, secrets.token_hex(8))
        numbers = engine.spark.range(0, len(tasks), 1, max(1, len(tasks)))
        held, accounts = run_tasks(engine, numbers.mapInArrow(function, spark_schema(task.schema)))
        # This one stands even if the table is empty.
        start = Account(-1, 0, name, shape=Shape("table", columns=list(map(".".join, self._leaves))))
        return Scan(*held, add_up([start, *accounts]))

    @cached_property
    def _record_type(self) -> pa.DataType:
        return pa.struct(portable(self.snapshot.schema))

    @cached_property
    def _leaves(self) -> list[Path]:
        return list(leaves(self.snapshot.schema))

    def _paths(self, task: Task) -> list[Path]:
        names = list(map(".".join, self._leaves))
        may_lack, known = task.wanted.columns_may_lack, set(map(fold, names))
        try:
            return [
                () if may_lack and fold(column) not in known else self._leaves[find_column(column, names)]
                for column in task.wanted.columns
            ]
        except UsageError as error:
            raise UsageError(f"{self.snapshot.name}: {error}") from None


@dataclass(frozen=True)
class TableTask:
    task: Task
    name: str
    # Those of the table's that are read.
    columns: Sequence[Column]
    paths: Sequence[Path]

    def __call__(self, number: int, pieces: Sequence[Piece]) -> Iterator[pa.RecordBatch]:
        account = Account(number, 0, self.name, starts_file=False)

        def tables() -> Tables:
            try:
                blocks = map(self._block, read_pieces(pieces, self.columns))
                yield from self.task.enter(Opened(Shape("table"), blocks), account)
            except UniquesError as error:
                note_fault(account, error)

        return self.task.packs(tables(), [account])

    def _block(self, numbered: pa.RecordBatch) -> TypedBlock:
        batch = numbered.select(range(len(self.columns)))
        batch = batch.rename_columns([column.name for column in self.columns]) if self.columns else batch
        return TypedBlock.of([leaf(batch, path) if path else pa.nulls(len(batch)) for path in self.paths], batch)


def _dealt(pieces: Sequence[Piece], partitions: int | None, slots: int) -> list[list[Piece]]:
    """Small files are packed together, and large ones are cut, as loose files are."""
    sized = [(piece.file.path, piece.file.size) for piece in pieces]
    count = partitions or task_count([size for _, size in sized], slots)
    tasks = plan_tasks(sized, count, lambda index: Cut() if pieces[index].is_cuttable else None)
    return [
        [pieces[each.file].part(each.start, None if each.ends_file else each.end) for each in task] for task in tasks
    ]


def _in_task(
    work: TableTask, tasks: list[list[Piece]], _token: str, numbers: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    for batch in numbers:
        for number in batch.column(0).to_pylist():
            yield from work(number, tasks[number])
