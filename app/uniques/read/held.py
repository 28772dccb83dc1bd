"""Runs a scan's tasks once, and holds what they gave for the rest of the run."""

import json
import secrets
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.engines.engine import CACHED_BATCH_ROWS, Engine
from uniques.engines.private import arrow_schema
from uniques.engines.scratch import new_file
from uniques.read.account import Account
from uniques.read.packs import packs, packs_schema
from uniques.read.scan import spark_schema
from uniques.read.task import ACCOUNTS, Tables, Task
from uniques.read.threads import in_threads

# By kind: ROWS, REJECTS and DOUBTED.
Held = Mapping[str, DataFrame]
# Takes one task's input, such as its splits or its batches.
Work = Callable[[Any], Tables]
# Has the engine call a function on each task's input, and gives the frame of the batches that come back.
Spread = Callable[[Callable[[Any], Iterator[pa.RecordBatch]], pa.Schema], DataFrame]
_CHANGED = (
    "uniques.errors.DataError: Spark had to read a part of the input again, and it has changed or gone since. "
    "Run the job again."
)
_REPORTS = pa.schema({ACCOUNTS: pa.string()})


def run_tasks(engine: Engine, task: Task, work: Work, spread: Spread) -> tuple[Held, list[Account]]:
    if not engine.runs_tasks_here:
        return _cached(engine, task, spread(partial(_packed, task, work), packs_schema(task.schemas)))
    spool = _Spool(engine.scratch(), task)
    reports = spread(partial(spool.batches, work), _REPORTS).collect()
    return spool.frames(engine), _accounts([report for (report,) in reports])


def run_listed(engine: Engine, task: Task, work: Work, inputs: Sequence[Any]) -> tuple[Held, list[Account]]:
    """As `run_tasks`, with one task for each of some inputs that this process has at hand."""
    if not engine.runs_tasks_here:
        return run_tasks(engine, task, work, partial(over_inputs, engine, inputs))
    spool = _Spool(engine.scratch(), task)
    reports = in_threads([spool.saving(work(each)) for each in inputs], engine.slots)
    return spool.frames(engine), _accounts([report for report in reports if report])


def over_inputs(
    engine: Engine, inputs: Sequence[Any], function: Callable[[Any], Iterator[pa.RecordBatch]], schema: pa.Schema
) -> DataFrame:
    """The batches that a function gives, in one task for each input."""
    # The token keeps Spark from taking this plan for an earlier one over files that have changed since.
    by_number: Any = partial(_by_number, inputs, function, secrets.token_hex(8))
    return engine.spark.range(0, len(inputs), 1, max(1, len(inputs))).mapInArrow(by_number, spark_schema(schema))


def _by_number(
    inputs: Sequence[Any], function: Callable[[Any], Iterator[Any]], _token: str, numbers: Iterator[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    for batch in numbers:
        for number in batch.column(0).to_pylist():
            yield from function(inputs[number])


def _accounts(reports: Sequence[str]) -> list[Account]:
    return [Account.from_dict(found) for report in reports for found in json.loads(report)]


def _packed(task: Task, work: Work, given: Any) -> Iterator[pa.RecordBatch]:
    return packs(task.schemas, work(given))


def _cached(engine: Engine, task: Task, frame: DataFrame) -> tuple[Held, list[Account]]:
    """Spark runs a task again when it loses the cached block, and nobody would look at its new accounts.

    So the rows fail, wherever they are used, on any account but those that are returned here.
    """
    # A pack is a batch in itself.
    with engine.setting(CACHED_BATCH_ROWS, "1"):
        frame = engine.hold(frame)
        reports = [report for (report,) in frame.select(ACCOUNTS).where(F.col(ACCOUNTS).isNotNull()).collect()]
    checksums = ", ".join(str(zlib.crc32(report.encode())) for report in reports) or "NULL"
    is_known = F.expr(f"{ACCOUNTS} IS NULL OR crc32(CAST({ACCOUNTS} AS BINARY)) IN ({checksums})")
    # Not as a filter: Spark would first drop the packs that have no rows, and those hold the accounts.
    guarded = (F.when(is_known, F.col(kind)).otherwise(F.raise_error(_CHANGED)).alias(kind) for kind in task.schemas)
    frame = frame.select(*guarded)
    return {kind: frame.select(F.inline(kind)) for kind in task.schemas}, _accounts(reports)


class _Spool:
    """Arrow files that the tasks write by themselves, for an engine that has no cache."""

    def __init__(self, folder: Path, task: Task) -> None:
        self.folder = folder
        self.schemas = {kind: arrow_schema(spark_schema(schema)) for kind, schema in task.schemas.items()}
        for kind, schema in self.schemas.items():
            (folder / kind).mkdir()
            pa.ipc.new_file(folder / kind / "none.arrow", schema).close()

    def saving(self, tables: Tables) -> Iterator[str | None]:
        """Yields after each table, so that it can be stopped: the task's accounts, or None."""
        token, writers = secrets.token_hex(8), {}
        with ExitStack() as files:
            for kind, table in tables:
                if kind != ACCOUNTS and len(table):
                    if kind not in writers:
                        file = files.enter_context(new_file(self.folder / kind / f"{token}.arrow"))
                        writers[kind] = files.enter_context(pa.ipc.new_file(file, self.schemas[kind]))
                    writers[kind].write_table(table.cast(self.schemas[kind]))
                yield table[0][0].as_py() if kind == ACCOUNTS else None

    def batches(self, work: Work, given: Any) -> Iterator[pa.RecordBatch]:
        reports = list(filter(None, self.saving(work(given))))
        yield pa.record_batch([reports], schema=_REPORTS)

    def frames(self, engine: Engine) -> Held:
        # The engine has its own allocator, which cannot use what the tasks have freed.
        pa.default_memory_pool().release_unused()
        return {kind: engine.spark.read.format("arrow").load(f"{self.folder}/{kind}/") for kind in self.schemas}
