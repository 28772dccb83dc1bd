"""A source whose rows come as Arrow batches. They go through the same tasks, and so the same rules, as files."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

import pyarrow as pa

from uniques.engines.engine import Engine
from uniques.errors import UniquesError, UsageError
from uniques.formats.opening import Opened
from uniques.formats.records import Shape
from uniques.formats.typed import TypedBlock, leaf, leaf_type, leaves, portable
from uniques.read.account import Account, Fault
from uniques.read.audit import add_up
from uniques.read.held import run_listed
from uniques.read.scan import Scan, Source, spark_schema
from uniques.read.task import Tables, Task
from uniques.values.columns import column_finder, fold

# The way to a wanted column through the structs. It is empty for one that the rows may lack, and do.
Path = tuple[str, ...]
# Is sent to one task, and there gives that task's rows.
Part = Callable[[], Iterator[pa.RecordBatch]]


class TypedRows(Source):
    """All rows are read, so that the ledger can count those that `--where` drops."""

    @property
    @abstractmethod
    def name(self) -> str:
        """For the ledger and messages."""

    @property
    @abstractmethod
    def schema(self) -> pa.Schema: ...

    @abstractmethod
    def parts(self, engine: Engine, names: Sequence[str]) -> Sequence[Part]:
        """In the order of the rows. Their batches have these of the schema's columns."""

    def type_of(self, column: str) -> str | None:
        kind = leaf_type(self._record_type, column)
        return None if kind in (None, pa.string()) else spark_schema(pa.schema({"v": kind}))[0].dataType.simpleString()

    def preview(self, task: Task) -> None:
        self._paths(task)

    def scan(self, engine: Engine, task: Task) -> Scan:
        paths, names = self._paths(task), self.schema.names
        if task.wanted.with_record:
            task = replace(task, record_type=self._record_type)
        else:
            names = [name for name in names if any(path[:1] == (name,) for path in paths)]
        parts = list(enumerate(self.parts(engine, names)))
        held, accounts = run_listed(engine, task, partial(_in_task, task, self.name, paths), parts)
        # This one stands even if there are no rows.
        start = Account(-1, 0, self.name, shape=Shape("table", columns=list(map(".".join, self._leaves))))
        return Scan.of(held, add_up([start, *accounts]))

    @cached_property
    def _record_type(self) -> pa.DataType:
        return pa.struct(portable(self.schema))

    @cached_property
    def _leaves(self) -> list[Path]:
        return list(leaves(self.schema))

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
            raise error.saying(f"{self.name}: {error}") from None


def _in_task(task: Task, name: str, paths: Sequence[Path], numbered: tuple[int, Part]) -> Tables:
    number, part = numbered
    account = Account(number, 0, name, starts_file=False)

    def tables() -> Tables:
        try:
            blocks = (TypedBlock.of([leaf(batch, path) for path in paths], batch) for batch in part())
            yield from task.enter(Opened(Shape("table"), blocks), account)
        except UniquesError as error:
            account.fault = Fault.of(error)

    return task.finished(tables(), [account])
