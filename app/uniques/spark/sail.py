"""Sail, a Rust engine behind Spark Connect, for one machine with no JVM."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import to_arrow_schema

from uniques.errors import UniquesError
from uniques.spark.engine import EVERY_ROW, NO_CALL_SITES, Engine, Render, Stops, scratch_until
from uniques.spark.machine import core_count, working_memory
from uniques.spark.options import EngineOptions
from uniques.spark.private import streamed_answer


def start_sail(options: EngineOptions, stops: Stops) -> SparkSession:
    """A server inside this process, so that it cannot outlive it."""
    settings = {
        "SAIL_RUNTIME__MEMORY_POOL__TYPE": "fair",
        "SAIL_RUNTIME__MEMORY_POOL__FAIR__MAX_SIZE": str(working_memory(options.memory, None)),
        "SAIL_RUNTIME__TEMPORARY_FILES__PATHS": f'["{scratch_until(stops)}"]',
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

    server = SparkConnectServer(ip="127.0.0.1")
    server.start()
    stops.append(lambda _: server.stop())
    # `builder.remote` would set this, but takes no channel.
    os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
    host, port = server.listening_address
    # Sail would gzip every answer, which takes longer than computing it.
    channel = client.DefaultChannelBuilder(f"sc://{host}:{port}", [("grpc.compression_enabled_algorithms_bitset", 1)])
    builder: Any = session.SparkSession.builder.channelBuilder(channel)
    spark: SparkSession = builder.config(map=NO_CALL_SITES).create()
    stops.append(lambda _: spark.stop())
    return spark


class SailEngine(Engine):
    def prepare(self) -> None:
        self.set("spark.sql.session.timeZone", "UTC")
        self._held = Path(tempfile.mkdtemp(prefix="uniques-"))
        self._outlives_run = False
        self.cleanup.callback(self._free)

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
        folder = tempfile.mkdtemp(dir=self._held)
        frame.write.options(compression="uncompressed", dictionaryEnabled="false", statisticsEnabled="none").parquet(
            f"{folder}/rows/"
        )
        return self.spark.read.schema(frame.schema).parquet(f"{folder}/rows/")

    def keep(self, frame: DataFrame) -> tuple[DataFrame, int]:
        self._outlives_run = True
        return frame, frame.count()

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

        with (folder / "part-00000").open("wb") as file:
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

    def _free(self) -> None:
        if self._outlives_run:
            atexit.register(shutil.rmtree, self._held, ignore_errors=True)
        else:
            shutil.rmtree(self._held, ignore_errors=True)


def _tables(frame: Any) -> Iterator[pa.Table]:
    """A frame's rows in order, batch by batch. The public `toLocalIterator` would make a Python object of each."""
    return (item for item in streamed_answer(frame) if isinstance(item, pa.Table))


def _text(lines: pa.Array) -> bytes:
    if not len(lines):
        return b""
    joined = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines.cast(pa.binary())), b"\n")
    return bytes(joined[0].as_py() + b"\n")
