"""One run: its options, its input, its engine and where its results go."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from types import TracebackType
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from uniques.commands import Options, flag
from uniques.errors import UniquesError, UsageError
from uniques.formats.reading import Reading
from uniques.formats.registry import time_column as usual_time_column
from uniques.fs.filesystem import FileSystem
from uniques.fs.locate import default_may_be_remote, locate
from uniques.read.columns import Extract, Field
from uniques.read.files.listing import InputFile, Listing, list_inputs
from uniques.read.files.scan import Scan, preview, scan
from uniques.spark.engine import Engine
from uniques.spark.failures import explain, is_engine_failure
from uniques.spark.shipping import is_connect
from uniques.spark.start import open_engine
from uniques.values.times import check_time_format, time_zone
from uniques.write.publish import LedgerFile, ResultFolder, overlaps, refuse_overlap


class Context:
    """Spark starts when `engine` is first used, so a job checks its options and paths before that."""

    def __init__(
        self, paths: Sequence[str], options: Options, spark: SparkSession | None = None, only_run: bool = False
    ) -> None:
        """With `only_run`, a session that is started serves no other run, and is sized for this one's input."""
        self.paths, self.options, self._spark, self._only_run = list(paths), options, spark, only_run
        # What the session is sized for, once known.
        self.input_bytes: int | None = None
        self.started: Engine | None = None
        for check, value in (
            (time_zone, options.tz),
            (check_time_format, options.time_format),
        ):
            if value is not None:
                check(value)
        if options.api == "rdd" and (
            is_connect(spark) or (spark is None and (options.engine == "sail" or options.remote))
        ):
            raise UsageError("--api rdd needs classic Spark: Spark Connect and Sail have no RDDs. Use --api dataframe.")

    def __enter__(self) -> "Context":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        failure = explain(error) if error and is_engine_failure(error) else None
        if isinstance(error, OSError) and not isinstance(error, BrokenPipeError):
            failure = UniquesError(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
        if isinstance(error, ConnectionRefusedError) and self.started:
            failure = UniquesError("Spark has stopped, most often for lack of memory. Give it more with --memory.")
        try:
            if self.started:
                self.started.close()
        except Exception:
            # An engine that has failed may not answer, and the first failure is the one to report.
            if error is None:
                raise
        if failure:
            raise failure from error

    @property
    def engine(self) -> Engine:
        if self.started is None:
            self.started = open_engine(self.options, self._spark, self.input_bytes if self._only_run else None)
        return self.started

    def filesystem(self, path: str) -> FileSystem:
        return locate(path, lambda: self.engine, self._default_may_be_remote)

    @cached_property
    def _default_may_be_remote(self) -> bool:
        return default_may_be_remote(self.options, self._spark)

    @cached_property
    def folders(self) -> dict[str, ResultFolder]:
        """The folders to publish, by option."""
        given = {name: getattr(self.options, name) for name in ("rejects", "duplicates", "output")}
        return {
            name: ResultFolder(self.filesystem(path), path, self.options.overwrite)
            for name, path in given.items()
            if path
        }

    @cached_property
    def ledger_file(self) -> LedgerFile | None:
        path = self.options.ledger
        return LedgerFile(self.filesystem(path), path) if path else None

    def check_outputs(self, inputs: set[str]) -> None:
        """Refuse outputs that are taken, or that touch each other or any of these resolved paths."""
        outputs: dict[str, Any] = {**self.folders, **({"ledger": self.ledger_file} if self.ledger_file else {})}
        for name, output in outputs.items():
            refuse_overlap(flag(name), output.given, output.path, inputs)
        for one, other in combinations(outputs, 2):
            if overlaps(outputs[one].path, outputs[other].path):
                raise UsageError(f"{flag(one)} and {flag(other)} overlap. Give each a place of its own.")
        for output in outputs.values():
            output.check()

    def list_inputs(self, paths: Sequence[str]) -> Listing:
        listing = list_inputs(paths, self.filesystem)
        self.check_outputs(listing.places)
        self.input_bytes = listing.size
        return listing

    def extract(self, fields: Sequence[Field], default_format: str | None = None, **more: Any) -> Extract:
        """An extract of these fields, read as the options say."""
        options, format_name = self.options, self.options.format or default_format
        site_table = "Comments.xml" if default_format == "xml-rows" else None
        reading = Reading(
            **{n: getattr(options, n) for n in vars(Reading())} | {"format": format_name, "site_table": site_table}
        )
        given: dict[str, Any] = {"nulls": options.null, "tz": options.tz, "time_format": options.time_format}
        return Extract(
            reading, tuple(fields), with_rejects=bool(options.rejects), max_rejects=options.max_rejects, **given | more
        )

    def read(self, extract: Extract, files: Sequence[InputFile] | None = None) -> Scan:
        """Scan the files, by default those of the run's paths, and apply `--where`."""
        condition = None
        if self.options.where is not None:
            from uniques.read.sql.condition import read_condition  # noqa: PLC0415 - the SQL parser takes long to import

            time_column = self.options.time or usual_time_column(extract.reading.format)
            condition = read_condition(self.options.where, extract.tz, time_column)
            extract = replace(extract, fields=extract.fields + condition.fields)
        listing = self.list_inputs(self.paths) if files is None else Listing(list(files))
        if self.started is None:
            preview(listing.files[0], extract)
        if condition:
            self.check_condition(condition.sql, condition.fields)
        found = scan(self.engine, listing.files, extract, self.options.partitions)
        if passed_over := listing.passed_over + found.audit.passed_over:
            found.ledger["passed_over"] = passed_over
        if condition:
            found.enter_filter(F.expr(condition.sql))
            found.records = found.records.where(condition.sql).drop(*(field.name for field in condition.fields))
        return found

    def check_condition(self, sql: str, fields: Sequence[Field]) -> None:
        sample = self.engine.spark.range(0).select("id", *(F.lit(None).cast("string").alias(f.name) for f in fields))
        try:
            kind = sample.select(F.expr(sql)).dtypes[0][1]
        except PySparkException as error:
            raise UsageError(f"--where {self.options.where!r}: {str(error).strip().splitlines()[0][:300]}") from error
        if kind != "boolean":
            raise UsageError(f"--where {self.options.where!r} is a {kind}, not a condition that is true or false.")
