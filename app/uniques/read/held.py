"""Runs a scan's tasks once, and holds what they gave for the rest of the run."""

import json
import secrets
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from uniques.engines.engine import CACHED_BATCH_ROWS, Engine
from uniques.engines.private import arrow_schema
from uniques.read.account import Account
from uniques.read.task import ACCOUNTS, REJECTS, ROWS

_CHANGED = (
    "uniques.errors.DataError: Spark had to read a part of the input again, and it has changed or gone since. "
    "Run the job again."
)


class Held(NamedTuple):
    rows: DataFrame
    rejects: DataFrame


def run_tasks(engine: Engine, packs: DataFrame) -> tuple[Held, list[Account]]:
    held, reports = _cached(engine, packs) if engine.has_cache else _saved(engine, packs)
    return held, [Account.from_dict(found) for report in reports for found in json.loads(report)]


def _cached(engine: Engine, packs: DataFrame) -> tuple[Held, list[str]]:
    """Spark runs a task again when it loses the cached block, and nobody would look at its new accounts.

    So the rows fail, wherever they are used, on any account but those that are returned here.
    """
    # A pack is a batch in itself.
    with engine.setting(CACHED_BATCH_ROWS, "1"):
        packs = engine.hold(packs)
        reports = [report for (report,) in packs.select(ACCOUNTS).where(F.col(ACCOUNTS).isNotNull()).collect()]
    checksums = ", ".join(str(zlib.crc32(report.encode())) for report in reports) or "NULL"
    is_known = F.expr(f"{ACCOUNTS} IS NULL OR crc32(CAST({ACCOUNTS} AS BINARY)) IN ({checksums})")
    # Not as a filter: Spark would first drop the packs that have no rows, and those hold the accounts.
    guarded = (F.when(is_known, F.col(name)).otherwise(F.raise_error(_CHANGED)).alias(name) for name in (ROWS, REJECTS))
    packs = packs.select(*guarded)
    return Held(packs.select(F.inline(ROWS)), packs.select(F.inline(REJECTS))), reports


def _saved(engine: Engine, packs: DataFrame) -> tuple[Held, list[str]]:
    """For Sail. Its own writers and readers take thousands of packs at a time, which would fill the memory."""
    folder = engine.scratch()
    schemas = {name: arrow_schema(packs.select(F.inline(name)).schema) for name in (ROWS, REJECTS)}
    for name, schema in schemas.items():
        (folder / name).mkdir()
        pa.ipc.new_file(folder / name / "none.arrow", schema).close()
    save: Any = partial(_save, folder, schemas)
    reports = [report for (report,) in packs.mapInArrow(save, f"{ACCOUNTS} string").collect()]
    # The tasks ran in this process, and Sail has its own allocator, which cannot use what they freed.
    pa.default_memory_pool().release_unused()
    return Held(*(engine.spark.read.format("arrow").load(f"{folder}/{name}/") for name in schemas)), reports


def _save(folder: Path, schemas: dict[str, pa.Schema], batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    token, writers = secrets.token_hex(8), {}
    with ExitStack() as files:
        for batch in batches:
            for name, schema in schemas.items():
                if len(rows := batch[name].flatten()):
                    if name not in writers:
                        writers[name] = files.enter_context(pa.ipc.new_file(folder / name / f"{token}.arrow", schema))
                    writers[name].write_batch(pa.RecordBatch.from_struct_array(rows).cast(schema))
            if batch[ACCOUNTS].null_count < len(batch):
                yield batch.select([ACCOUNTS]).drop_null()
