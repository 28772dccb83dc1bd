"""A DataFrame as a source. Its rows go through the same tasks, and so the same rules, as the records of files."""

import re
import secrets
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from uniques.engines.engine import Engine
from uniques.engines.private import arrow_schema
from uniques.errors import UniquesError, UsageError
from uniques.formats.opening import Opened
from uniques.formats.records import Shape
from uniques.formats.typed import TypedBlock, portable
from uniques.plan.rules import Rules
from uniques.plan.wanted import Wanted
from uniques.read.account import Account, Fault
from uniques.read.audit import add_up
from uniques.read.held import run_tasks
from uniques.read.scan import Scan, Source, spark_schema
from uniques.read.task import Tables, Task
from uniques.values.columns import find_column, fold
from uniques.values.rules import PERIODS

_UTC = re.compile(r"(?:Etc/)?(?:UTC|GMT|UCT|Z|Zulu|Universal)?(?:[+-]?00?(?::?00)?)?")
_BATCH_ROWS = "spark.sql.execution.arrow.maxRecordsPerBatch"


FRAME_NAME = "DataFrame"


@dataclass(frozen=True)
class FrameSource(Source):
    """A table's rows are all read, so that the ledger can count those that `--where` drops."""

    frame: DataFrame
    # What the ledger and messages call it.
    name: str = FRAME_NAME

    def type_of(self, column: str) -> str | None:
        kind = self.frame.select(self._column(column)).schema[0].dataType
        return None if isinstance(kind, T.StringType) else kind.simpleString()

    def scan(self, engine: Engine, task: Task) -> Scan:
        frame, wanted = self.frame, task.wanted
        known = set(map(fold, column_names(frame)))
        values = [
            F.lit(None).cast("string")
            if wanted.columns_may_lack and fold(column) not in known
            else self._column(column)
            for column in wanted.columns
        ]
        refuse_unnamed_zone(frame, wanted, task.rules, engine.callers_zone)
        whole = whole_row(frame) if wanted.with_record else []
        if whole:
            task = replace(task, record_type=pa.struct(portable(arrow_schema(frame.schema))))
        else:
            engine.suggest(_BATCH_ROWS, "65536")
        shown = frame.columns if whole else wanted.columns
        # The token keeps Spark from taking this plan for an earlier one over data that has changed since.
        work = partial(_in_task, task, self.name, shown, secrets.token_hex(8))
        # The frame's own columns must mean what they do for the caller, in the caller's zone and ANSI mode.
        with engine.as_caller():
            rows = frame.select(
                *(one.alias(f"c{n}") for n, one in enumerate([F.spark_partition_id(), *values, *whole]))
            )
            held, accounts = run_tasks(engine, task, work, partial(_over_rows, rows))
        # This one stands even if the frame is empty.
        start = Account(-1, 0, self.name, shape=Shape("table", columns=column_names(frame)))
        return Scan.of(held, add_up([start, *accounts]))

    def _column(self, name: str) -> Column:
        frame = self.frame
        try:
            return column_of(frame, name)
        except UsageError as error:
            raise error.saying(f"{self.name}: {error}") from None


def is_utc(zone: str) -> bool:
    return bool(_UTC.fullmatch(zone))


def refuse_unnamed_zone(frame: DataFrame, wanted: Wanted, rules: Rules, sessions_zone: str | None) -> None:
    """Our day of a timestamp is its day in UTC. A caller who sees it in another zone would expect that zone's."""
    if rules.tz or sessions_zone is None or is_utc(sessions_zone):
        return
    for field in wanted.fields:
        if (
            field.kind in (*PERIODS, "time")
            and frame.select(column_of(frame, field.column)).dtypes[0][1] == "timestamp"
        ):
            raise UsageError(
                f"{field.column} is a timestamp, and the session's zone is {sessions_zone}, so its day could be meant "
                f"in either zone. Say which, with tz='{sessions_zone}' or tz='UTC' (--tz on the command line)."
            )


def column_names(frame: DataFrame) -> list[str]:
    """A struct's fields are columns, as in `user.id`."""
    return [".".join(path) for path in _leaves(frame.schema)]


def column_of(frame: DataFrame, name: str) -> Column:
    paths, names = list(_leaves(frame.schema)), column_names(frame)
    for path in (path for path, own in zip(paths, names, strict=True) if fold(own) == fold(name)):
        _refuse_repeated(frame.schema, path)
    _refuse_repeated(frame.schema, path := paths[find_column(name, names)])
    return quoted(*path)


def whole_row(frame: DataFrame) -> list[Column]:
    refuse_repeated_names(frame.columns)
    return list(map(quoted, frame.columns))


def refuse_repeated_names(names: Sequence[str]) -> None:
    """Spark cannot tell them apart, whatever their letter case."""
    counts = Counter(name.lower() for name in names)
    if twice := next((name for name, count in counts.items() if count > 1), None):
        spellings = " or ".join(dict.fromkeys(repr(name) for name in names if name.lower() == twice))
        raise UsageError(f"several columns of the frame are named {spellings}. Rename or drop one.")


def _refuse_repeated(kind: Any, path: Sequence[str]) -> None:
    for step in path:
        refuse_repeated_names([name for name in kind.names if name.lower() == step.lower()])
        kind = kind[step].dataType


def quoted(*path: str) -> Column:
    return F.col(".".join("`" + name.replace("`", "``") + "`" for name in path))


def _leaves(schema: T.StructType) -> Iterator[tuple[str, ...]]:
    for field in schema:
        inner = _leaves(field.dataType) if isinstance(field.dataType, T.StructType) else [()]
        yield from ((field.name, *path) for path in inner)


def _over_rows(rows: DataFrame, function: Any, schema: pa.Schema) -> DataFrame:
    return rows.mapInArrow(function, spark_schema(schema))


def _in_task(task: Task, name: str, shown: Sequence[str], _token: str, batches: Iterator[pa.RecordBatch]) -> Tables:
    """Each batch holds the partition's number, the wanted columns, and then the whole row if that is wanted."""
    filled, width = filter(len, batches), len(task.wanted.columns)
    if (first := next(filled, None)) is None:
        return
    account = Account(first[0][0].as_py(), 0, name, starts_file=False)
    blocks = (
        TypedBlock.of(
            batch.columns[1 : 1 + width],
            batch.select(range(batch.num_columns)[-len(shown) :]).rename_columns(shown or ["partition"]),
        )
        for batch in chain([first], filled)
    )

    def tables() -> Tables:
        try:
            yield from task.enter(Opened(Shape("table"), blocks), account)
        except UniquesError as error:
            account.fault = Fault.of(error)
            # Spark takes unread input for a crash.
            for _ in filled:
                pass

    yield from task.finished(tables(), [account])
