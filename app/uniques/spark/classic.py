"""Starts a session of classic Spark: in spark-submit's JVM, or in one of our own."""

import logging
import os
import re
import signal
import sys
import threading
from importlib.metadata import distributions

import pyspark
from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from uniques.errors import UsageError
from uniques.spark.engine import NO_CALL_SITES, Stops, scratch_until
from uniques.spark.jvm import ClassArchive, Jvm, java_command, start_failure
from uniques.spark.machine import MIB, working_memory
from uniques.spark.options import EngineOptions
from uniques.spark.private import join_launcher, new_context
from uniques.spark.shipping import is_local_master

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
_SETTINGS = {
    **_SMALL_HEAP_SETTINGS,
    **NO_CALL_SITES,
    "spark.app.name": "uniques",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
}


def start_submitted(options: EngineOptions, stops: Stops) -> SparkSession:
    """The master and settings are those that spark-submit was given."""
    if options.master or options.memory:
        raise UsageError("give --master and memory to spark-submit itself, before app/submit.py.")
    join_launcher()
    conf = SparkConf().setAll(list(options.settings.items()))
    for key, value in _SMALL_HEAP_SETTINGS.items():
        conf.setIfMissing(key, value)
    if not options.debug:
        conf.setIfMissing("spark.log.level", "WARN")
    context = SparkContext(conf=conf)
    stops.append(lambda _: context.stop())
    return SparkSession.builder.getOrCreate()


def start_spark(options: EngineOptions, input_bytes: int | None, stops: Stops) -> SparkSession:
    java = java_command()
    if java is None:
        raise start_failure(None)
    given = options.settings
    master = options.master or given.get("spark.master", "local[*]")
    is_local = is_local_master(master)
    scratch, archive = scratch_until(stops), ClassArchive(java)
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
            archive.finish(complete=ended_by_itself)

    stops.append(stop)
    on_interrupt = signal.getsignal(signal.SIGINT)
    context = new_context(jvm.gateway)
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
