"""Starts and stops Sail. It runs inside this process, so that it cannot outlive it."""

import json
import os
import signal
import sys
import threading
import time
import traceback
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import grpc
from pysail.spark import SparkConnectServer
from pyspark.sql.connect.client import DefaultChannelBuilder
from pyspark.sql.connect.session import SparkSession

from uniques.engines.machine import core_count, environment, memory_size, sail_memory
from uniques.engines.options import EngineOptions
from uniques.engines.sail.privacy import CHANNEL_OPTIONS, Gate, NotPrivate, hang_up, is_connected, make_private
from uniques.engines.scratch import process_folder, scratch_folder
from uniques.engines.settings import NO_CALL_SITES
from uniques.engines.started import Started
from uniques.errors import UsageError

_ATTEMPTS = 5
_SECONDS_TO_END_TASKS = 10
_SECONDS_IN_A_YEAR = 365 * 86_400
# Sail would gzip every answer, which takes longer than computing it.
_NO_COMPRESSION = ("grpc.compression_enabled_algorithms_bitset", 1)


class _OneChannel(DefaultChannelBuilder):
    """Sail takes no second connection."""

    _channel: grpc.Channel | None = None

    def toChannel(self) -> grpc.Channel:
        self._channel = self._channel or super().toChannel()
        return self._channel


def start_sail(options: EngineOptions) -> Started:
    """Raises NotPrivate if other processes disturb every attempt, each of which has a new port."""
    if set(str(process_folder())) & set("*?[{"):
        # It would find no file there, and so count no rows.
        raise UsageError(f"Sail takes {process_folder().parent} for a pattern. Set TMPDIR to a plainer folder.")
    for _ in range(_ATTEMPTS - 1):
        with suppress(NotPrivate):
            return _start(options)
    return _start(options)


def _start(options: EngineOptions) -> Started:
    with ExitStack() as undo:
        gate = Gate(undo.enter_context(scratch_folder()))
        with environment(_settings(options, gate.behind)):
            server = SparkConnectServer(ip="127.0.0.1")
            # A server that still runs when Python exits aborts the process.
            undo.callback(lambda: server.running and server.stop())
            server.start()
        address = server.listening_address
        undo.callback(hang_up, address)
        channels = _OneChannel("sc://{}:{}".format(*address), [*CHANNEL_OPTIONS, _NO_COMPRESSION])
        undo.callback(channels.toChannel().close)
        try:
            undo.enter_context(make_private(address, channels.toChannel(), gate))
        finally:
            _take_back_ctrl_c()
        # `builder.remote` would set this, but takes no channel.
        os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
        spark: Any = SparkSession.builder.channelBuilder(channels).config(map=dict(NO_CALL_SITES)).create()
        # A server in this process that does not answer will not come back, and PySpark would try it for ten minutes.
        spark.client.set_retry_policies([])
        running = undo.pop_all()

    def stop() -> None:
        with running:
            if is_connected(address):
                spark.interruptAll()
                spark.stop()
        _await_tasks()

    return Started(spark, stop, lambda: server.running and is_connected(address))


def _settings(options: EngineOptions, temporary: Path) -> dict[str, str]:
    # A fair pool has a step spill at its equal share, long before memory is short. A greedy one may fail to spill.
    pool, will_spill = "greedy" if options.is_roomy else "fair", options.may_spill and not options.is_roomy
    tuning = {
        "SAIL_RUNTIME__MEMORY_POOL__TYPE": pool,
        f"SAIL_RUNTIME__MEMORY_POOL__{pool.upper()}__MAX_SIZE": str(sail_memory(options.memory, memory_size())),
        "SAIL_EXECUTION__BATCH_SIZE": "32768",
        # Many small hash tables fit the processor's cache better than one for each core, but spill less reliably.
        "SAIL_EXECUTION__DEFAULT_PARALLELISM": str(core_count() if will_spill else max(8, core_count())),
        # This cache of Parquet footers has no limit, and each run's scratch files and links have new names.
        "SAIL_PARQUET__FILE_METADATA_CACHE__TYPE": "none",
        "SAIL_TELEMETRY__EXPORTER__SYSTEM__ENABLED": "false",
        "RUST_LOG": "info" if options.debug else "off",
    }
    # Privacy rests on these, so the user's environment has no say in them. Sail's other modes open more ports.
    fixed = {
        "SAIL_MODE": "local",
        "SAIL_RUNTIME__TEMPORARY_FILES__PATHS": json.dumps([str(temporary)], ensure_ascii=False),
        "SAIL_SPARK__SESSION_TIMEOUT_SECS": str(_SECONDS_IN_A_YEAR),
    }
    return {key: value for key, value in tuning.items() if key not in os.environ} | fixed


def _take_back_ctrl_c() -> None:
    """Sail handles it by stopping its server. Setting Python's own handler again undoes that."""
    if threading.current_thread() is threading.main_thread() and (handler := signal.getsignal(signal.SIGINT)):
        signal.signal(signal.SIGINT, handler)


def _await_tasks() -> None:
    """A failed run's Python tasks go on in Sail's threads until their next batch. Exiting under them would abort."""
    deadline = time.monotonic() + _SECONDS_TO_END_TASKS
    while time.monotonic() < deadline and any(
        frame.f_globals.get("__name__") == "pyspark.worker"
        for top in sys._current_frames().values()
        for frame, _ in traceback.walk_stack(top)
    ):
        time.sleep(0.02)
