"""Chooses the session for a run, and keeps those that we started until they are stopped."""

import atexit
import os

from pyspark.sql import SparkSession

from uniques.errors import UsageError
from uniques.spark.classic import start_spark, start_submitted
from uniques.spark.connect import ConnectEngine, check_server
from uniques.spark.engine import Engine, Stops
from uniques.spark.options import EngineOptions
from uniques.spark.private import has_active_context, join_launcher
from uniques.spark.shipping import is_connect

_SAIL = "sail"
# The sessions that we started, by server, and how to stop them. Like PySpark's own, they belong to the process.
_sessions: dict[str, SparkSession] = {}
_stops: Stops = []


def under_spark_submit() -> bool:
    return "PYSPARK_GATEWAY_PORT" in os.environ


def open_engine(options: EngineOptions, spark: SparkSession | None, input_bytes: int | None) -> Engine:
    """The engine for the caller's session, or for one that is started now and lasts until `stop_own_sessions`."""
    # PySpark works with classic Spark or through Connect, for the whole process: the first engine stays.
    running, on_sail = under_spark_submit() or has_active_context(), _SAIL in _sessions or options.engine == _SAIL
    if spark is None and not on_sail:
        spark = _connect(options, running)
    if spark is None and not running and on_sail:
        from uniques.spark.sail import SailEngine, start_sail  # noqa: PLC0415 - gRPC is slow to import

        if options.master or options.remote:
            raise UsageError("--engine sail runs on this machine, so it takes neither --master nor --remote.")
        if _SAIL not in _sessions:
            _sessions[_SAIL] = start_sail(options, _stops)
        return SailEngine(_sessions[_SAIL])
    if spark is None and running:
        spark = SparkSession.builder.getOrCreate() if has_active_context() else start_submitted(options, _stops)
    engine = (ConnectEngine if is_connect(spark) else Engine)(spark or start_spark(options, input_bytes, _stops))
    for key, value in options.settings.items():
        if spark and spark.conf.isModifiable(key):
            engine.set(key, value)
    return engine


@atexit.register
def stop_own_sessions(went_well: bool = True) -> None:
    _sessions.clear()
    while _stops:
        _stops.pop()(went_well)


def write_to_launcher_stderr(text: bytes) -> None:
    """spark-submit merges Python's standard error into its standard output, where it would spoil the rows."""
    stderr = join_launcher().System.err
    stderr.write(text, 0, len(text))
    stderr.flush()


def _connect(options: EngineOptions, running: bool) -> SparkSession | None:
    """A session on the server that `--remote` names, or else the caller's active Connect session, if any."""
    if not options.remote:
        active = SparkSession.getActiveSession() if "SPARK_CONNECT_MODE_ENABLED" in os.environ else None
        return active if is_connect(active) else None
    if running or options.master or options.memory:
        raise UsageError("--remote uses the server's own Spark, so it takes no --master, --memory or spark-submit.")
    if options.remote not in _sessions:
        check_server(options.remote)
        spark = _sessions[options.remote] = SparkSession.builder.remote(options.remote).create()
        _stops.append(lambda _: spark.stop())
    return _sessions[options.remote]
