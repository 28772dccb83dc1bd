"""Starts a session of classic Spark: in spark-submit's JVM, or in one of our own."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress

from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from uniques.engines.choice import WAREHOUSE
from uniques.engines.machine import MIB, working_memory
from uniques.engines.options import EngineOptions
from uniques.engines.private import join_launcher, new_context
from uniques.engines.scratch import process_folder
from uniques.engines.settings import NO_CALL_SITES
from uniques.engines.shipping import is_local_master
from uniques.engines.spark.connectors import connector_settings
from uniques.engines.spark.jvm import Jvm, default_settings, java_command, names_a_collector, start_failure
from uniques.engines.started import Started
from uniques.errors import UsageError

# Spark refuses to start with a smaller heap.
_LEAST_HEAP = 480 * MIB
# Java serialisation holds on to the last 100 objects by default, and a cached batch of long records takes megabytes.
_SMALL_HEAP_SETTINGS = {"spark.serializer.objectStreamReset": "1"}
_JAVA_OPTIONS = "spark.driver.defaultJavaOptions"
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
}
_SETTINGS = {
    **_SMALL_HEAP_SETTINGS,
    **NO_CALL_SITES,
    "spark.app.name": "uniques",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}


def start_submitted(options: EngineOptions, connectors: frozenset[str]) -> Started:
    """The master and settings are those that spark-submit was given."""
    if options.master or options.memory:
        raise UsageError("give --master and memory to spark-submit itself, before app/submit.py.")
    join_launcher()
    conf = SparkConf().setAll(list(options.settings.items()))
    for key, value in _SMALL_HEAP_SETTINGS.items():
        conf.setIfMissing(key, value)
    if "catalog" in connectors:
        conf.setIfMissing("spark.sql.catalogImplementation", "hive")
    if not options.debug:
        conf.setIfMissing("spark.log.level", "WARN")
    context = SparkContext(conf=conf)
    return Started(SparkSession.builder.getOrCreate(), context.stop)


def start_spark(options: EngineOptions, connectors: frozenset[str]) -> Started:
    if java_command() is None:
        raise start_failure(None)
    if working_memory(options.memory) < _LEAST_HEAP:
        raise UsageError(f"--memory {options.memory}: Spark does not start with less than 480m. Give it more.")
    # A parent process that uses Spark Connect leaves this set, and PySpark would then refuse to start.
    os.environ.pop("SPARK_CONNECT_MODE_ENABLED", None)
    given, scratch, jvm = options.settings, process_folder(), Jvm()
    users = default_settings() | given
    master = options.master or given.get("spark.master", "local[*]")
    is_local = is_local_master(master)
    settings = {
        **_SETTINGS,
        **(_LOCAL_SETTINGS if is_local else {}),
        "spark.master": master,
        "spark.driver.memory": f"{working_memory(options.memory) // MIB}m",
        **({} if WAREHOUSE in connectors else {"spark.sql.warehouse.dir": (scratch / "warehouse").as_uri()}),
        **given,
        **connector_settings(connectors, users),
        _JAVA_OPTIONS: " ".join([*_java_options(users, WAREHOUSE in connectors), users.get(_JAVA_OPTIONS, "")]).strip(),
    }
    if is_local:
        os.environ["PYSPARK_PYTHON"] = sys.executable
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")

    def stop() -> None:
        logging.getLogger("py4j").setLevel(logging.CRITICAL + 1)
        # A plain local JVM has nothing outside our scratch folder to tidy.
        jvm.stop(gently=bool(given or connectors or not is_local))

    on_interrupt = signal.getsignal(signal.SIGINT)
    try:
        conf = SparkConf(loadDefaults=False).setAll(list(settings.items()))
        context = new_context(jvm.start(conf, _spill_places(users), None if options.debug else scratch / "log"))
        if threading.current_thread() is threading.main_thread():
            # PySpark's handler calls into the JVM, which breaks the very call that it interrupts.
            signal.signal(signal.SIGINT, on_interrupt)
        return Started(SparkSession(context), stop)
    except BaseException:
        jvm.stop(gently=False)
        raise


def _java_options(users: Mapping[str, str], writes_tables: bool) -> list[str]:
    scratch = process_folder()
    found = ["-XX:+UseTransparentHugePages", "-XX:-UsePerfData", f'"-Djava.io.tmpdir={scratch}"']
    # The JVM refuses to start with two collectors.
    if not names_a_collector(users):
        found.append("-XX:+UseParallelGC")
    # Hive's embedded metastore would leave a log in the working folder, and a new database if there is none.
    found.append(f'"-Dderby.stream.error.file={scratch}/derby.log"')
    if not (writes_tables or os.path.isdir("metastore_db")):
        found.append(f'"-Dderby.system.home={scratch}"')
    return found


def _spill_places(users: Mapping[str, str]) -> dict[str, str]:
    """Where the user has given Spark its own disks, it gets a folder of this process on each."""
    places = os.environ.get("SPARK_LOCAL_DIRS") or users.get("spark.local.dir") or ""
    folders = []
    for place in filter(None, map(str.strip, places.split(","))):
        # Spark too passes over a disk that this machine lacks.
        with suppress(OSError):
            folders.append(str(process_folder(place)))
    return {"SPARK_LOCAL_DIRS": ",".join(folders)} if folders else {}
