"""Sail, a Rust engine behind Spark Connect, for one machine with no JVM."""

import ctypes
import json
import os
import signal
import sys
import time
import traceback
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema

from uniques.engines.engine import EVERY_ROW, SUBFOLDER, Engine, Render
from uniques.engines.machine import core_count, sail_memory
from uniques.engines.options import EngineOptions
from uniques.engines.private import held_remote_settings, streamed_answer
from uniques.engines.scratch import process_folder
from uniques.engines.settings import NO_CALL_SITES
from uniques.engines.started import Started
from uniques.errors import UniquesError, UsageError

# A kept result up to this size travels inside its frame, and needs no file.
_KEPT_IN_MEMORY = 1 << 20
_SECONDS_TO_END_TASKS = 10


def start_sail(options: EngineOptions) -> Started:
    """A server inside this process, so that it cannot outlive it."""
    if set(str(process_folder())) & set("*?[{"):
        # It would find no file there, and so count no rows.
        raise UsageError(f"Sail takes {process_folder().parent} for a pattern. Set TMPDIR to a plainer folder.")
    settings = {
        "SAIL_RUNTIME__MEMORY_POOL__TYPE": "fair",
        "SAIL_RUNTIME__MEMORY_POOL__FAIR__MAX_SIZE": str(sail_memory(options.memory)),
        "SAIL_RUNTIME__TEMPORARY_FILES__PATHS": json.dumps([str(process_folder())], ensure_ascii=False),
        "SAIL_EXECUTION__BATCH_SIZE": "32768",
        "SAIL_TELEMETRY__EXPORTER__SYSTEM__ENABLED": "false",
        "RUST_LOG": "info" if options.debug else "off",
    }
    for key, value in settings.items():
        os.environ.setdefault(key, value)
    try:
        from pysail.spark import SparkConnectServer  # noqa: PLC0415 - an optional extra
    except ImportError:
        raise UniquesError("--engine sail needs the extra: pip install '.[sail]' in the project's folder.") from None
    from pyspark.sql.connect import client, session  # noqa: PLC0415 - needs the extra

    # `builder.remote` would set this, but takes no channel.
    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    server = SparkConnectServer(ip="127.0.0.1")
    with _same_interrupt_handler(), ExitStack() as on_failure:
        # A server that still runs when Python exits aborts the process.
        on_failure.callback(lambda: server.running and server.stop())
        server.start()
        host, port = server.listening_address
        # Sail would gzip every answer, which takes longer than computing it.
        plain = [("grpc.compression_enabled_algorithms_bitset", 1)]
        builder: Any = session.SparkSession.builder.channelBuilder(
            client.DefaultChannelBuilder(f"sc://{host}:{port}", plain)
        )
        spark = builder.config(map=NO_CALL_SITES).create()
        on_failure.pop_all()
    # A server in this process that does not answer will not come back, and PySpark would try it for ten minutes.
    spark.client.set_retry_policies([])

    def stop(went_well: bool) -> None:
        spark.interruptAll()
        spark.stop()
        server.stop()
        _end_tasks()

    return Started(spark, stop)


def _end_tasks() -> None:
    """The Python tasks of a failed or stopped run go on in Sail's threads. If Python exits under them, it aborts."""
    deadline = time.monotonic() + _SECONDS_TO_END_TASKS
    while time.monotonic() < deadline:
        busy = [
            thread
            for thread, top in sys._current_frames().items()
            if any(frame.f_globals.get("__name__") == "pyspark.worker" for frame, _ in traceback.walk_stack(top))
        ]
        if not busy:
            return
        for thread in busy:
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(InterruptedError))
        time.sleep(0.05)


@contextmanager
def _same_interrupt_handler() -> Iterator[None]:
    """Sail takes over Ctrl-C, to stop its server. Unlike `signal.signal`, these calls undo that from any thread."""
    get = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int)(("PyOS_getsig", ctypes.pythonapi))
    put = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(("PyOS_setsig", ctypes.pythonapi))
    before = get(signal.SIGINT)
    try:
        yield
    finally:
        put(signal.SIGINT, before)


class SailEngine(Engine):
    name = dialect = "sail"
    has_connectors = False
    has_cache = False

    def choose(self, settings: Mapping[str, str]) -> None:
        for key in settings:
            if not self.spark.conf.isModifiable(key):
                raise UsageError(f"--conf {key}: Sail has no such setting. Leave it out, or use --engine spark.")
        super().choose(settings)

    def held_settings(self) -> dict[str, str]:
        return held_remote_settings(self.spark)

    def prepare(self) -> None:
        """Python runs in this process, and all that a run holds is in its scratch folders."""

    @property
    def is_local(self) -> bool:
        return True

    @property
    def slots(self) -> int:
        return core_count()

    def size_shuffles(self, rows: int) -> None:
        return

    def hold(self, frame: DataFrame) -> DataFrame:
        # Sail ignores `persist`.
        folder = self.scratch()
        frame.write.options(compression="uncompressed", dictionaryEnabled="false", statisticsEnabled="none").parquet(
            f"{folder}/rows/"
        )
        return self.spark.read.schema(frame.schema).parquet(f"{folder}/rows/")

    def keep(self, frame: DataFrame) -> tuple[DataFrame, int]:
        """The rows are saved here in their order, and read back by one task. Sail would read a lost file as empty."""
        plain = frame.toDF(*(f"c{index}" for index in range(len(frame.columns))))
        schema, count, draft = to_arrow_schema(plain.schema, timezone="UTC"), 0, self.scratch() / "rows"
        with _new_file(draft) as file, pa.ipc.new_stream(file, schema) as writer:
            for table in _tables(plain):
                writer.write_table(table.cast(schema))
                count += len(table)
        path = process_folder() / f"result-{draft.parent.name}"
        rows = draft.read_bytes() if draft.stat().st_size <= _KEPT_IN_MEMORY else str(draft.rename(path))
        read: Any = partial(_kept_batches, rows)
        kept: Any = self.spark.range(0, 1, 1, 1).mapInArrow(read, plain.schema).toDF(*frame.columns)

        def unpersist(blocking: bool = False) -> Any:
            path.unlink(missing_ok=True)
            return kept

        kept.unpersist = unpersist
        return kept, count

    def estimate(self, column: Column | str) -> Column:
        """Sail takes no bound, and only some types. Its sketch has 2^14 registers: a standard error of 0.8%."""
        return F.approx_count_distinct((F.col(column) if isinstance(column, str) else column).cast("string"))

    def by_range(self, frame: DataFrame, columns: Sequence[str]) -> DataFrame:
        return frame

    def write(
        self, frame: DataFrame, uri: str, file_format: str, summed: str | None = None, render: Render | None = None
    ) -> int:
        """Sail spreads whatever follows a sort over its threads, which mixes the rows up. So we write them here."""
        folder, count = Path(uri.removeprefix("file://")), 0
        folder.mkdir()

        def batches() -> Iterator[pa.RecordBatch]:
            nonlocal count
            for table in _tables(frame):
                count += len(table) if summed in (None, EVERY_ROW) else pc.sum(table[summed]).as_py() or 0
                yield from table.to_batches()

        if SUBFOLDER in frame.columns:
            for name, runs in groupby(_runs(batches()), itemgetter(0)):
                (subfolder := folder / f"{SUBFOLDER}={name}").mkdir()
                with _new_file(subfolder / "part-00000") as file:
                    file.writelines(_text(lines) for _, lines in runs)
            return count
        with _new_file(folder / "part-00000") as file:
            if file_format == "text":
                file.writelines(_text(batch.column(0)) for batch in (render(batches()) if render else batches()))
            else:
                schema = to_arrow_schema(frame.schema, timezone="UTC")
                with pq.ParquetWriter(file, schema) as writer:
                    for batch in batches():
                        writer.write_batch(batch.cast(schema))
        return count

    def progress(self) -> None:
        return None


@contextmanager
def _new_file(path: Path) -> Iterator[BinaryIO]:
    """Python names no path when a write fails, as on a full disk."""
    try:
        with path.open("wb") as file:
            yield file
    except OSError as error:
        error.filename = error.filename or str(path)
        raise


def _kept_batches(rows: bytes | str, starts: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    if isinstance(rows, str) and not os.path.exists(rows):
        raise UniquesError(f"the rows of this result have been freed, or {rows} was removed. Run the job again.")
    if sum(map(len, starts)):
        yield from pa.ipc.open_stream(rows)


def _tables(frame: Any) -> Iterator[pa.Table]:
    """A frame's rows in order, batch by batch. The public `toLocalIterator` would make a Python object of each."""
    return (item for item in streamed_answer(frame) if isinstance(item, pa.Table))


def _runs(batches: Iterator[pa.RecordBatch]) -> Iterator[tuple[str, pa.Array]]:
    for batch in batches:
        for name in batch[SUBFOLDER].unique():
            yield name.as_py(), batch.column(0).filter(pc.equal(batch[SUBFOLDER], name))


def _text(lines: pa.Array) -> bytes:
    if not len(lines):
        return b""
    joined = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines.cast(pa.binary())), b"\n")
    return bytes(joined[0].as_py() + b"\n")
