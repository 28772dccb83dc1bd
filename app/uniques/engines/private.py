"""The only place for PySpark's private names, which a new release may change."""

from collections.abc import Iterator
from contextlib import suppress
from inspect import signature
from typing import Any

from py4j.protocol import Py4JError
from pyspark import SparkContext
from pyspark.sql import Column, SparkSession
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType


def has_active_context() -> bool:
    return SparkContext._active_spark_context is not None


def described_partitions(spark: Any, database: str, table: str) -> str:
    """What the catalog says of all of a table's partitions, in one call."""
    catalog = spark._jsparkSession.sessionState().catalog().externalCatalog()
    return str(catalog.listPartitions(database, table, spark._jvm.scala.Option.empty()).mkString("\n"))


def join_launcher() -> Any:
    """Connect to the JVM of the spark-submit that started this process, and give its classes."""
    SparkContext._ensure_initialized()
    return SparkContext._jvm


def new_context(gateway: Any) -> SparkContext:
    try:
        context: Any = SparkContext(gateway=gateway)
    except BaseException:
        # The next try has a new JVM, and PySpark would keep to this one.
        SparkContext._gateway = SparkContext._jvm = SparkContext._active_spark_context = None
        raise
    # This server would print a traceback when the JVM goes away.
    context._accumulatorServer.handle_error = lambda *_: None
    return context  # type: ignore[no-any-return]


def gateway_of(spark: SparkSession) -> Any:
    return spark.sparkContext._gateway


def hadoop_settings(spark: SparkSession) -> Any:
    return spark._jsparkSession.sessionState().newHadoopConf()


def has_local_default(spark: SparkSession) -> bool:
    """Whether a path with no scheme is on this machine."""
    return str(hadoop_settings(spark).get("fs.defaultFS")).startswith(("file:", "local"))


def as_expression(spark: SparkSession, column: Any) -> Any:
    """The Catalyst expression behind a column of a classic session."""
    return column._jc.expr() if spark.version < "4" else _expression_utils(spark).expression(column._jc)


def as_column(spark: SparkSession, expression: Any) -> Column:
    jvm = gateway_of(spark).jvm
    wrap = getattr(jvm, "org.apache.spark.sql.Column") if spark.version < "4" else _expression_utils(spark).column
    return Column(wrap(expression))


def _expression_utils(spark: SparkSession) -> Any:
    return getattr(gateway_of(spark).jvm, "org.apache.spark.sql.classic.ExpressionUtils")


def held_settings(spark: SparkSession) -> dict[str, str]:
    """The settings of a classic session that somebody has set. `conf.getAll` came only with Spark 4."""
    return dict(spark._jsparkSession.sessionState().conf().settings())


def held_remote_settings(spark: Any) -> dict[str, str]:
    from pyspark.sql.connect.proto import ConfigRequest  # noqa: PLC0415 - needs the extra

    return dict(spark.client.config(ConfigRequest.Operation(get_all=ConfigRequest.GetAll())).pairs)


def is_idle(spark: SparkSession) -> bool:
    """Asks the scheduler itself: the public status tracker hears of a job's end some time later."""
    return bool(_scala_context(spark).dagScheduler().activeJobs().isEmpty())


def next_shuffle(spark: SparkSession) -> int:
    """Shuffles are numbered in the order in which they are planned."""
    return int(_scala_context(spark).newShuffleId())


def remove_shuffle_files(spark: SparkSession, shuffles: range, wait: bool) -> None:
    """Spark would keep them until a garbage collection. If they are wanted again, it computes them again."""
    storage = _scala_context(spark).shuffleDriverComponents()
    for shuffle in shuffles:
        storage.removeShuffle(shuffle, wait)


def _scala_context(spark: SparkSession) -> Any:
    return spark.sparkContext._jsc.sc()


def streamed_answer(frame: Any) -> Iterator[Any]:
    """What a Connect server sends for a frame: its rows in order as Arrow tables, among other messages."""
    client = frame.sparkSession.client
    yield from client.to_table_as_iterator(frame._plan.to_proto(client), {})


def analysed(frame: Any) -> tuple[str, list[str]]:
    """A classic frame's plan before any cache stands in for a part of it, and the paths that its readers were given."""
    plan, paths = frame._jdf.queryExecution().analyzed(), list[str]()
    for leaf in (leaf for part in (plan, *_each(plan.subqueriesAll())) for leaf in _each(part.collectLeaves())):
        # Each kind of source has one of these at most.
        with suppress(Py4JError):
            paths += leaf.relation().location().rootPaths().mkString("\0").split("\0")
        with suppress(Py4JError):
            paths += leaf.table().fileIndex().rootPaths().mkString("\0").split("\0")
        with suppress(Py4JError):
            paths.append(leaf.table().properties().get("location"))
    return plan.toString(), list(filter(None, paths))


def _each(sequence: Any) -> Iterator[Any]:
    return map(sequence.apply, range(sequence.size()))


def explained_remotely(frame: Any) -> str:
    """The first form names a Connect frame's tables, and the second has paths that are not cut short."""
    return "\n".join(frame._explain_string(mode=mode) for mode in ("extended", "formatted"))


def paths_given_to_readers(frame: Any) -> list[str]:
    """Those that a Connect client has named itself, and not in SQL or behind a view."""
    waiting, paths = [frame._plan.to_proto(frame.sparkSession.client)], list[str]()
    while waiting:
        message = waiting.pop()
        if message.DESCRIPTOR.full_name == "spark.connect.Read.DataSource":
            paths += [*message.paths, message.options.get("path")]
        for field, value in message.ListFields():
            if field.message_type and not field.message_type.GetOptions().map_entry:
                waiting += [value] if hasattr(value, "ListFields") else value
    return list(filter(None, paths))


def recast(frame: Any, kind: type[Any]) -> Any:
    """A Connect frame as an instance of a subclass."""
    return kind(frame._plan, frame.sparkSession)


def arrow_schema(schema: StructType) -> Any:
    """Newer releases want to be told the zone of timestamps, and older ones take none."""
    zone: Any = {"timezone": "UTC"} if "timezone" in signature(to_arrow_schema).parameters else {}
    return to_arrow_schema(schema, **zone)
