"""A DataFrame as a source. Its rows go through the same tasks, and so the same rules, as the records of files."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_schema

from uniques.errors import UniquesError
from uniques.formats.opening import Opened
from uniques.formats.records import Shape
from uniques.formats.typed import TypedRecords, portable
from uniques.read.account import Account
from uniques.read.audit import add_up
from uniques.read.rules import Rules
from uniques.read.scan import Scan, run_tasks, spark_schema
from uniques.read.task import Tables, Task, note_fault
from uniques.read.wanted import Wanted
from uniques.spark.session import Session
from uniques.values.columns import find_column


@dataclass(frozen=True)
class FrameSource:
    session: Session
    frame: DataFrame
    # What the ledger and messages call it.
    name: str = "DataFrame"

    def preview(self, wanted: Wanted, rules: Rules) -> None:
        return

    def scan(self, wanted: Wanted, rules: Rules) -> Scan:
        frame, values = self.frame, [column_of(self.frame, column) for column in wanted.columns]
        whole = [quoted(name) for name in frame.columns] if wanted.with_record else []
        record_type = pa.struct(portable(to_arrow_schema(frame.schema))) if whole else pa.string()
        task, shown = Task(wanted, rules, record_type), frame.columns if whole else wanted.columns
        rows = frame.select(*(one.alias(f"c{n}") for n, one in enumerate([F.spark_partition_id(), *values, *whole])))
        # The token keeps Spark from taking this plan for an earlier one over data that has changed since.
        function: Any = partial(_in_task, task, self.name, shown, secrets.token_hex(8))
        packs, accounts = run_tasks(self.session.engine, rows.mapInArrow(function, spark_schema(task.schema)))
        start = Account(-1, 0, self.name, shape=Shape("table", columns=column_names(frame)))
        return Scan(packs, add_up([start, *accounts]))


def column_names(frame: DataFrame) -> list[str]:
    """A struct's fields are columns, as in `user.id`."""
    return [".".join(path) for path in _leaves(frame.schema)]


def column_of(frame: DataFrame, name: str) -> Column:
    return quoted(*list(_leaves(frame.schema))[find_column(name, column_names(frame))])


def quoted(*path: str) -> Column:
    return F.col(".".join("`" + name.replace("`", "``") + "`" for name in path))


def _leaves(schema: T.StructType) -> Iterator[tuple[str, ...]]:
    for field in schema:
        inner = _leaves(field.dataType) if isinstance(field.dataType, T.StructType) else [()]
        yield from ((field.name, *path) for path in inner)


def _in_task(
    task: Task, name: str, shown: Sequence[str], _token: str, batches: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """Each batch holds the partition's number, the wanted columns, and then the whole row if that is wanted."""
    filled, width = filter(len, batches), len(task.wanted.columns)
    if (first := next(filled, None)) is None:
        return
    account = Account(first[0][0].as_py(), 0, name, starts_file=False)
    blocks = (
        TypedRecords.of(batch.columns[1 : 1 + width], pa.record_batch(batch.columns[-len(shown) :], names=shown))
        for batch in chain([first], filled)
    )

    def tables() -> Tables:
        try:
            yield from task.enter(Opened(Shape("table"), blocks), account)
        except UniquesError as error:
            note_fault(account, error)
            # Spark takes unread input for a crash.
            for _ in filled:
                pass

    yield from task.packs(tables(), [account])
