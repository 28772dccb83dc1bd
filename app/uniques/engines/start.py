"""Chooses the session for a run, and keeps those that we started until they are stopped."""

import atexit
import os
import threading
from collections.abc import Callable
from contextlib import ExitStack

from pyspark.sql import SparkSession

from uniques.engines.choice import under_spark_submit
from uniques.engines.connect import ConnectEngine, connect_to
from uniques.engines.engine import Engine
from uniques.engines.options import EngineOptions
from uniques.engines.private import has_active_context, join_launcher
from uniques.engines.scratch import remove_own
from uniques.engines.shipping import is_connect
from uniques.engines.spark.classic import start_spark, start_submitted
from uniques.engines.started import Started
from uniques.errors import UsageError

_SPARK, _SAIL = "spark", "sail"
# By engine or by server's address. Like PySpark's own sessions, they belong to the process.
_started: dict[str, Started] = {}
_starting = threading.Lock()


def open_engine(
    options: EngineOptions,
    spark: SparkSession | None,
    input_bytes: int | None,
    needs: frozenset[str] = frozenset(),
    rows: int | None = None,
) -> Engine:
    """The engine for the caller's session, or for one that is started now and lasts until `stop_own_sessions`.

    `needs` are the kinds of table that the run reads. `input_bytes` and `rows` size a new JVM, where they are known.
    """
    with _starting:
        session = spark or _session(options, input_bytes, needs, rows)
    name = next((name for name, started in _started.items() if started.spark is session), None)
    kind: type[Engine] = ConnectEngine if is_connect(session) else Engine
    if name == _SAIL:
        from uniques.engines.sail.engine import SailEngine  # noqa: PLC0415 - gRPC is slow to import

        kind = SailEngine
    return kind(session, options.settings, is_ours=spark is None and name is not None)


@atexit.register
def stop_own_sessions(went_well: bool = True) -> None:
    with ExitStack() as stops:
        stops.callback(remove_own)
        while _started:
            stops.callback(_started.popitem()[1].stop, went_well)


def write_to_launcher_stderr(text: bytes) -> None:
    """spark-submit merges Python's standard error into its standard output, where it would spoil the rows."""
    stderr = join_launcher().System.err
    stderr.write(text, 0, len(text))
    stderr.flush()


def _session(options: EngineOptions, input_bytes: int | None, needs: frozenset[str], rows: int | None) -> SparkSession:
    # PySpark works with classic Spark or through Connect, for the whole process: the first engine stays.
    is_classic = under_spark_submit() or has_active_context()
    if not is_classic and (_SAIL in _started or options.engine == _SAIL):
        from uniques.engines.sail.engine import start_sail  # noqa: PLC0415 - gRPC is slow to import

        if options.master or options.remote:
            raise UsageError("--engine sail runs on this machine, so it takes neither --master nor --remote.")
        return _once(_SAIL, lambda: start_sail(options))
    if url := options.remote:
        if is_classic or options.master or options.memory:
            raise UsageError("--remote uses the server's own Spark, so it takes no --master, --memory or spark-submit.")
        return _once(url, lambda: connect_to(url))
    active = SparkSession.getActiveSession() if "SPARK_CONNECT_MODE_ENABLED" in os.environ else None
    if active and is_connect(active):
        return active
    # If the caller has stopped our session, the new one is in the same JVM.
    if has_active_context() or _SPARK in _started:
        return SparkSession.builder.getOrCreate()
    if under_spark_submit():
        return _once(_SPARK, lambda: start_submitted(options, needs))
    return _once(_SPARK, lambda: start_spark(options, input_bytes, needs, rows))


def _once(name: str, start: Callable[[], Started]) -> SparkSession:
    if name not in _started:
        _started[name] = start()
    return _started[name].spark
