"""The only place that makes a SparkSession."""

import atexit
import logging
import os
import re
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Callable
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import pyspark
from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from uniques.errors import UsageError
from uniques.spark.connect import ConnectEngine, check_server
from uniques.spark.engine import Engine
from uniques.spark.jvm import ClassArchive, Jvm, java_command, start_failure
from uniques.spark.machine import MIB, working_memory
from uniques.spark.options import EngineOptions
from uniques.spark.shipping import is_connect, is_local_master

# Below this, the optimising compiler costs more time than it wins.
_SMALL_INPUT = 32 * MIB
# Java serialisation holds on to the last 100 objects by default, and a cached batch of long records takes megabytes.
_SMALL_HEAP_SETTINGS = {"spark.serializer.objectStreamReset": "1"}
_LOCAL_SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.authenticate": "true",
    "spark.locality.wait": "0",
    # By default every hash table and sorter of every task starts by clearing 64 MiB.
    "spark.buffer.pageSize": "2m",
    "spark.shuffle.file.buffer": "128k",
    "spark.shuffle.compress": "false",
    "spark.shuffle.checksum.enabled": "false",
    "spark.hadoop.mapreduce.fileoutputcommitter.algorithm.version": "2",
}
_NO_CALL_SITES = {"spark.python.sql.dataFrameDebugging.enabled": "false"}
_SETTINGS = {
    **_SMALL_HEAP_SETTINGS,
    **_NO_CALL_SITES,
    "spark.app.name": "uniques",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}

# How to stop each session that we started, given whether the work went well.
_stops: list[Callable[[bool], None]] = []
_sail: list[SparkSession] = []
_connected: dict[str, SparkSession] = {}


def under_spark_submit() -> bool:
    return "PYSPARK_GATEWAY_PORT" in os.environ


def open_engine(options: EngineOptions, spark: SparkSession | None, input_bytes: int | None) -> Engine:
    """The engine for the caller's session, or for one that is started now and lasts until `stop_own_sessions`."""
    # PySpark works with classic Spark or through Connect, for the whole process: the first engine stays.
    running = under_spark_submit() or SparkContext._active_spark_context
    if spark is None and not _sail and options.engine != "sail":
        spark = _connect(options, bool(running))
    if spark is None and not running and (_sail or options.engine == "sail"):
        if options.master or options.remote:
            raise UsageError("--engine sail runs on this machine, so it takes neither --master nor --remote.")
        return _open_sail(options)
    if spark is None and running:
        spark = _join_running(options)
    engine = (ConnectEngine if is_connect(spark) else Engine)(spark or _start_spark(options, input_bytes))
    for key, value in _pairs(options) if spark else ():
        if spark and spark.conf.isModifiable(key):
            engine.set(key, value)
    return engine


def stop_own_sessions(went_well: bool = True) -> None:
    while _stops:
        _stops.pop()(went_well)


atexit.register(stop_own_sessions)


def write_to_launcher_stderr(text: bytes) -> None:
    """spark-submit merges Python's standard error into its standard output, where it would spoil the rows."""
    SparkContext._ensure_initialized()
    jvm: Any = SparkContext._jvm
    jvm.System.err.write(text, 0, len(text))
    jvm.System.err.flush()


def _pairs(options: EngineOptions) -> list[tuple[str, str]]:
    return [(key.strip(), value) for key, _, value in (pair.partition("=") for pair in options.conf)]


def _connect(options: EngineOptions, running: bool) -> SparkSession | None:
    """A session on the server that `--remote` names, or else the caller's active Connect session, if any."""
    if not options.remote:
        active = SparkSession.getActiveSession() if "SPARK_CONNECT_MODE_ENABLED" in os.environ else None
        return active if is_connect(active) else None
    if running or options.master or options.memory:
        raise UsageError("--remote uses the server's own Spark, so it takes no --master, --memory or spark-submit.")
    if options.remote not in _connected:
        check_server(options.remote)
        _connected[options.remote] = SparkSession.builder.remote(options.remote).create()
        _stops.append(lambda _: _connected.popitem()[1].stop())
    return _connected[options.remote]


def _join_running(options: EngineOptions) -> SparkSession:
    """The master and settings are the user's."""
    is_new = SparkContext._active_spark_context is None
    if is_new and (options.master or options.memory):
        raise UsageError("give --master and memory to spark-submit itself, before app/submit.py.")
    if is_new:
        SparkContext._ensure_initialized()
        conf = SparkConf().setAll(_pairs(options))
        for key, value in _SMALL_HEAP_SETTINGS.items():
            conf.setIfMissing(key, value)
        if not options.debug:
            conf.setIfMissing("spark.log.level", "WARN")
        context = SparkContext(conf=conf)
        _stops.append(lambda _: context.stop())
    return SparkSession.builder.getOrCreate()


def _start_spark(options: EngineOptions, input_bytes: int | None) -> SparkSession:
    java = java_command()
    if java is None:
        raise start_failure(None)
    given = dict(_pairs(options))
    master = options.master or given.get("spark.master", "local[*]")
    is_local = is_local_master(master)
    scratch, archive = _scratch(), ClassArchive(java)
    java_options = ["-XX:+UseTransparentHugePages", "-XX:-UsePerfData", f'"-Djava.io.tmpdir={scratch}"']
    # The JVM refuses to start with two collectors.
    users_options = [*given.values(), *(text for name, text in os.environ.items() if "JAVA" in name)]
    if not any(re.search(r"-XX:\+Use\w+GC", text) for text in users_options):
        java_options.append("-XX:+UseParallelGC")
    java_options += archive.java_options(may_write=is_local and not given)
    if input_bytes is not None and input_bytes < _SMALL_INPUT:
        java_options.append("-XX:TieredStopAtLevel=1")
    settings = {
        **_SETTINGS,
        **(_LOCAL_SETTINGS | _quick_daemon() if is_local else {}),
        "spark.master": master,
        "spark.driver.memory": f"{working_memory(options.memory, input_bytes) // MIB}m",
        "spark.driver.defaultJavaOptions": " ".join(java_options),
        "spark.sql.warehouse.dir": (scratch / "warehouse").as_uri(),
        **given,
    }
    if is_local:
        os.environ["PYSPARK_PYTHON"] = sys.executable
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    jvm = Jvm(SparkConf(loadDefaults=False).setAll(list(settings.items())), None if options.debug else scratch / "log")
    # A local JVM that keeps all its files in our scratch folder has nothing to tidy, unless it is to save its classes.
    needs_tidying = not is_local or bool(given) or "SPARK_LOCAL_DIRS" in os.environ

    def stop(went_well: bool) -> None:
        logging.getLogger("py4j").setLevel(logging.CRITICAL + 1)
        ended_by_itself = False
        try:
            ended_by_itself = jvm.stop(gently=needs_tidying or (went_well and archive.draft is not None))
        finally:
            archive.settle(complete=ended_by_itself)

    _stops.append(stop)
    on_interrupt = signal.getsignal(signal.SIGINT)
    context: Any = SparkContext(gateway=jvm.gateway)
    # This server would print a traceback when the JVM goes away.
    context._accumulatorServer.handle_error = lambda *_: None
    if threading.current_thread() is threading.main_thread():
        # PySpark's handler calls into the JVM, which breaks the very call that it interrupts.
        signal.signal(signal.SIGINT, on_interrupt)
    return SparkSession(context)


def _quick_daemon() -> dict[str, str]:
    """Only if a new Python process finds both packages by itself, as it does installed ones."""
    installed = all(any(distributions(name=name)) for name in ("uniques", "pyspark", "py4j"))
    return (
        {"spark.python.daemon.module": "uniques.spark.daemon"} if installed and ".zip/" not in pyspark.__file__ else {}
    )


def _open_sail(options: EngineOptions) -> Engine:
    from uniques.spark.sail import SailEngine, channel_to, start_server  # noqa: PLC0415 - gRPC is slow to import

    if not _sail:
        server = start_server(working_memory(options.memory, None), _scratch(), options.debug)
        _stops.append(lambda _: server.stop())
        from pyspark.sql.connect.session import SparkSession as ConnectSession  # noqa: PLC0415

        # `builder.remote` would set this, but takes no channel.
        os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
        builder: Any = ConnectSession.builder.channelBuilder(channel_to(server))
        _sail.append(builder.config(map=_NO_CALL_SITES).create())
        _stops.append(lambda _: _sail.pop().stop())
    return SailEngine(_sail[0])


def _scratch() -> Path:
    folder = tempfile.mkdtemp(prefix="uniques-")
    _stops.append(lambda _: shutil.rmtree(folder, ignore_errors=True))
    return Path(folder)
