"""The only place for PySpark's private names, which a new release may change."""

from collections.abc import Iterator
from typing import Any

from pyspark import SparkContext
from pyspark.sql import SparkSession


def has_active_context() -> bool:
    return SparkContext._active_spark_context is not None


def join_launcher() -> Any:
    """Connect to the JVM of the spark-submit that started this process, and give its classes."""
    SparkContext._ensure_initialized()
    return SparkContext._jvm


def new_context(gateway: Any) -> SparkContext:
    context: Any = SparkContext(gateway=gateway)
    # This server would print a traceback when the JVM goes away.
    context._accumulatorServer.handle_error = lambda *_: None
    return context  # type: ignore[no-any-return]


def gateway_of(spark: SparkSession) -> Any:
    return spark.sparkContext._gateway


def hadoop_settings(spark: SparkSession) -> Any:
    return spark._jsparkSession.sessionState().newHadoopConf()


def streamed_answer(frame: Any) -> Iterator[Any]:
    """What a Connect server sends for a frame: its rows in order as Arrow tables, among other messages."""
    client = frame.sparkSession.client
    yield from client.to_table_as_iterator(frame._plan.to_proto(client), {})
