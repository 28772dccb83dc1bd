"""Starts the engine that a plan has chosen, and keeps the sessions that we started until they are stopped."""

import atexit
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from typing import TypeVar

from pyspark.sql import SparkSession

from uniques.engines.choice import Choice
from uniques.engines.connect import ConnectEngine, connect_to
from uniques.engines.engine import Engine
from uniques.engines.failures import EngineGaveUp, in_plain_words
from uniques.engines.options import EngineOptions
from uniques.engines.private import has_active_context, has_local_default, join_launcher
from uniques.engines.scratch import remove_own
from uniques.engines.shipping import is_connect
from uniques.engines.spark.classic import start_spark, start_submitted
from uniques.engines.started import Started
from uniques.engines.surroundings import SAIL, SPARK, under_spark_submit
from uniques.errors import UniquesError, UsageError

Done = TypeVar("Done")
# By engine or by server's address. Like PySpark's own sessions, they belong to the process.
_started: dict[str, Started] = {}
_starting = threading.Lock()


def on_engine(
    work: Callable[[Engine], Done],
    choice: Choice,
    options: EngineOptions,
    spark: SparkSession | None,
    connectors: frozenset[str],
) -> Done:
    """No run fails for a choice that the user did not make: if Sail gives up, Spark does the work from the start."""
    try:
        with running(choice, options, spark, connectors) as engine:
            return work(engine)
    except EngineGaveUp as error:
        may_spill_instead = choice.engine == SAIL and choice.is_roomy
        if not (choice.may_fall_back or may_spill_instead):
            raise
        reason = error.reason
    if started := _started.pop(SAIL, None):
        started.stop()
    if may_spill_instead:
        return on_engine(work, replace(choice, is_roomy=False), options, spark, connectors)
    with running(Choice(SPARK, reason, is_surprising=True), options, spark, connectors) as engine:
        return work(engine)


@contextmanager
def running(
    choice: Choice, options: EngineOptions, spark: SparkSession | None = None, connectors: frozenset[str] = frozenset()
) -> Iterator[Engine]:
    """One run's engine. Afterwards what the run held is freed, and a failure of the engine is a short error of ours."""
    engine = None
    try:
        planned = replace(options, engine=choice.engine, may_spill=choice.may_spill, is_roomy=choice.is_roomy)
        engine = open_engine(planned, spark, connectors)
        engine.notes += [f"ran on {engine.name.capitalize()}: {choice.reason}"] * choice.is_surprising
        yield engine
    except BaseException as error:
        # The text of a Java exception must be fetched while the JVM is still there.
        failure = in_plain_words(error, engine.tables if engine else None)
        # An engine that has failed may not answer, and the first failure is the one to report.
        with suppress(Exception):
            if engine:
                engine.close()
        if failure:
            raise failure from error
        raise
    engine.close()


def open_engine(
    options: EngineOptions, spark: SparkSession | None = None, connectors: frozenset[str] = frozenset()
) -> Engine:
    """The engine for the caller's session, or for one that is started now and lasts until `stop_own_sessions`."""
    with _starting:
        session = spark or _session(options, connectors)
    name = _name_of(session)
    kind: type[Engine] = ConnectEngine if is_connect(session) else Engine
    if name == SAIL:
        from uniques.engines.sail.engine import SailEngine  # noqa: PLC0415 - gRPC is slow to import

        kind = SailEngine
    return kind(session, options, is_ours=spark is None and name is not None)


def session_in_use(spark: SparkSession | None) -> tuple[str | None, bool]:
    """The engine that a run is bound to, if any, and whether through Spark Connect. A process keeps to its first."""
    if spark is not None:
        return SAIL if _name_of(spark) == SAIL else SPARK, is_connect(spark)
    if has_active_context():
        return SPARK, False
    if SAIL in _started:
        return SAIL, True
    return (SPARK, True) if _active_connect_session() else (None, False)


def is_known_local(spark: SparkSession | None) -> bool:
    """Whether the classic session in use has this machine's files as its default."""
    with suppress(Exception):
        # A session that has stopped is named later, by the run itself.
        session = spark or SparkSession.getActiveSession()
        return session is not None and has_local_default(session)
    return False


@atexit.register
def stop_own_sessions() -> None:
    with ExitStack() as stops:
        stops.callback(remove_own)
        while _started:
            stops.callback(_started.popitem()[1].stop)


def write_to_launcher_stderr(text: bytes) -> None:
    """spark-submit merges Python's standard error into its standard output, where it would spoil the rows."""
    stderr = join_launcher().System.err
    stderr.write(text, 0, len(text))
    stderr.flush()


def _session(options: EngineOptions, connectors: frozenset[str]) -> SparkSession:
    is_classic = under_spark_submit() or has_active_context()
    if not is_classic and (SAIL in _started or options.engine == SAIL):
        if options.master or options.remote:
            raise UsageError("--engine sail runs on this machine, so it takes neither --master nor --remote.")
        return _once(SAIL, lambda: _start_sail(options))
    if url := options.remote:
        if is_classic or options.master or options.memory:
            raise UsageError("--remote uses the server's own Spark, so it takes no --master, --memory or spark-submit.")
        return _once(url, lambda: connect_to(url))
    if active := _active_connect_session():
        return active
    # If the caller has stopped our session, the new one is in the same JVM.
    if has_active_context() or SPARK in _started:
        return SparkSession.builder.getOrCreate()
    return _once(SPARK, lambda: (start_submitted if under_spark_submit() else start_spark)(options, connectors))


def _start_sail(options: EngineOptions) -> Started:
    try:
        from uniques.engines.sail.server import start_sail  # noqa: PLC0415 - an optional extra
    except ImportError:
        raise UniquesError("--engine sail needs the extra: pip install '.[sail]' in the project's folder.") from None
    return start_sail(options)


def _active_connect_session() -> SparkSession | None:
    active = SparkSession.getActiveSession() if "SPARK_CONNECT_MODE_ENABLED" in os.environ else None
    return active if is_connect(active) else None


def _name_of(session: SparkSession) -> str | None:
    return next((name for name, started in _started.items() if started.spark is session), None)


def _once(name: str, start: Callable[[], Started]) -> SparkSession:
    if name in _started and not _started[name].is_alive():
        _started[name].stop()
        _started[name] = start()
    if name not in _started:
        _started[name] = start()
    return _started[name].spark
