"""The settings that could change a result or its bytes, and what they are for the time of a run."""

import re
import threading
from collections.abc import Mapping
from weakref import WeakKeyDictionary

from pyspark.sql import SparkSession

TIME_ZONE = "spark.sql.session.timeZone"
NO_CALL_SITES = {"spark.python.sql.dataFrameDebugging.enabled": "false"}

_DEFAULT = None
# A value is given where Spark's default is not what we need, or differs between its releases.
# What an expression means.
_MEANING: dict[str, str | None] = {
    TIME_ZONE: "UTC",
    "spark.sql.ansi.enabled": "false",
    "spark.sql.ansi.doubleQuotedIdentifiers": _DEFAULT,
    "spark.sql.ansi.enforceReservedKeywords": _DEFAULT,
    "spark.sql.binaryOutputStyle": _DEFAULT,
    "spark.sql.caseSensitive": _DEFAULT,
    "spark.sql.charAsVarchar": _DEFAULT,
    "spark.sql.chunkBase64String.enabled": _DEFAULT,
    "spark.sql.crossJoin.enabled": _DEFAULT,
    "spark.sql.decimalOperations.allowPrecisionLoss": _DEFAULT,
    "spark.sql.function.concatBinaryAsString": _DEFAULT,
    "spark.sql.function.eltOutputAsString": _DEFAULT,
    "spark.sql.groupByAliases": _DEFAULT,
    "spark.sql.groupByOrdinal": _DEFAULT,
    "spark.sql.icu.caseMappings.enabled": _DEFAULT,
    "spark.sql.jsonGenerator.ignoreNullFields": _DEFAULT,
    "spark.sql.lateralColumnAlias.enableImplicitResolution": _DEFAULT,
    "spark.sql.legacy.sizeOfNull": "false",
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",
    "spark.sql.mapKeyDedupPolicy": _DEFAULT,
    "spark.sql.orderByOrdinal": _DEFAULT,
    "spark.sql.parser.escapedStringLiterals": _DEFAULT,
    "spark.sql.parser.quotedRegexColumnNames": _DEFAULT,
    "spark.sql.retainGroupColumns": _DEFAULT,
    "spark.sql.selfJoinAutoResolveAmbiguity": _DEFAULT,
    "spark.sql.session.collation.default": _DEFAULT,
    "spark.sql.timestampType": _DEFAULT,
    "spark.sql.variable.substitute": "false",
}
_PINNED = _MEANING | {
    # How rows are kept, and passed to Python.
    "spark.sql.datetime.java8API.enabled": _DEFAULT,
    "spark.sql.defaultCacheStorageLevel": _DEFAULT,
    "spark.sql.error.messageFormat": _DEFAULT,
    "spark.sql.execution.arrow.useLargeVarTypes": _DEFAULT,
    "spark.sql.execution.pyspark.binaryAsBytes": _DEFAULT,
    "spark.sql.execution.sortBeforeRepartition": _DEFAULT,
    # What is read.
    "spark.sql.files.ignoreCorruptFiles": _DEFAULT,
    "spark.sql.files.ignoreInvalidPartitionPaths": _DEFAULT,
    "spark.sql.files.ignoreMissingFiles": _DEFAULT,
    "spark.sql.files.maxPartitionNum": _DEFAULT,
    "spark.sql.parquet.datetimeRebaseModeInRead": "CORRECTED",
    "spark.sql.parquet.int96RebaseModeInRead": "CORRECTED",
    "spark.sql.sources.binaryFile.maxLength": _DEFAULT,
    "spark.sql.sources.useV1SourceList": _DEFAULT,
    # What is written.
    "spark.sql.files.maxRecordsPerFile": _DEFAULT,
    "spark.sql.parquet.compression.codec": _DEFAULT,
    "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
    "spark.sql.parquet.int96RebaseModeInWrite": "CORRECTED",
    "spark.sql.parquet.output.committer.class": _DEFAULT,
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.parquet.writeLegacyFormat": _DEFAULT,
    "spark.sql.sources.commitProtocolClass": _DEFAULT,
    "spark.sql.sources.outputCommitterClass": _DEFAULT,
    # Hadoop's own. A session's value hides that of the cluster's files, which we cannot unset.
    "mapreduce.fileoutputcommitter.algorithm.version": "1",
    "mapreduce.fileoutputcommitter.marksuccessfuljobs": "true",
    "mapreduce.input.linerecordreader.line.maxlength": str(2**31 - 1),
    "mapreduce.output.basename": "part",
    "mapreduce.output.fileoutputformat.compress": "false",
    "mapreduce.outputcommitter.factory.class": "org.apache.hadoop.mapreduce.lib.output.FileOutputCommitterFactory",
    "parquet.block.size": str(128 << 20),
    "parquet.enable.dictionary": "true",
    "parquet.page.size": str(1 << 20),
    "parquet.summary.metadata.level": "NONE",
    "parquet.writer.version": "v1",
}
# Each release adds switches for old behaviour. They go to their defaults, but for those that a caller's source needs.
_LEGACY = re.compile(r"spark\.sql\.legacy\.(?!(avro|csv|json|parquet|db2|mssqlserver|mysql|oracle|postgres)\.)")


def changes(held: Mapping[str, str]) -> dict[str, str | None]:
    """What a run must set, or with None unset, in a session that holds these settings."""
    wanted = {key: _DEFAULT for key in held if _LEGACY.match(key)} | _PINNED
    return {key: value for key, value in wanted.items() if held.get(key) != value}


def is_of_meaning(key: str) -> bool:
    return key in _MEANING or bool(_LEGACY.match(key))


class Turns:
    """Settings belong to a whole session, so its runs take turns. A run may start inside another."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        # The time zone that each run under way found, the outermost first.
        self.zones: list[str] = []


_turns: WeakKeyDictionary[SparkSession, Turns] = WeakKeyDictionary()


def turns_of(spark: SparkSession) -> Turns:
    return _turns.setdefault(spark, Turns())


def callers_zone(spark: SparkSession) -> str:
    """The session's time zone outside any run."""
    return next(iter(turns_of(spark).zones), None) or str(spark.conf.get(TIME_ZONE))
