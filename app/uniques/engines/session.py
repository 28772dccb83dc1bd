"""One run's hold on Spark."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from types import TracebackType
from typing import Any

from pyspark.sql import SparkSession

from uniques.engines.choice import Choice
from uniques.engines.engine import Engine
from uniques.engines.failures import explain, is_engine_failure
from uniques.engines.options import EngineOptions
from uniques.engines.private import has_active_context
from uniques.engines.shipping import is_connect
from uniques.engines.start import open_engine, stop_own_sessions
from uniques.errors import UniquesError, UsageError


class Session:
    """Spark starts when `engine` is first used, so that a wrong path or column is named without waiting for it.

    On leaving the `with` block, what the run held is freed, and a failure of Spark becomes a short error of ours.
    """

    def __init__(self, options: EngineOptions, spark: SparkSession | None = None, choice: Choice | None = None) -> None:
        """A shell command brings its `choice`. Its engine is sized for this run's input, and stopped after it."""
        self.choice = choice or Choice(options.engine == "sail")
        self.options, self.callers_spark = options, spark
        self.started: Engine | None = None
        self._only_run = choice is not None and not has_active_context()
        self._input_bytes: list[int | None] = []
        # For each input whose first block tells: about how many rows its tasks will hand to Spark.
        self.expected_rows: list[int] = []
        # The connectors that the input calls for.
        self.needs: set[str] = set()
        # What else lasts as long as the run.
        self.cleanup = ExitStack()

    @property
    def engine(self) -> Engine:
        if self.started is None:
            is_known = self._only_run and self._input_bytes and None not in self._input_bytes
            size = sum(filter(None, self._input_bytes)) if is_known else None
            rows = sum(self.expected_rows) if is_known and len(self.expected_rows) == len(self._input_bytes) else None
            options = replace(self.options, engine=self.choice.start())
            self.started = open_engine(options, self.callers_spark, size, frozenset(self.needs), rows)
        return self.started

    def check_api(self, api: str | None) -> None:
        spark, options = self.callers_spark, self.options
        if api == "rdd" and (is_connect(spark) if spark else options.engine == "sail" or options.remote):
            raise UsageError("--api rdd needs classic Spark: Spark Connect and Sail have no RDDs. Use --api dataframe.")

    def expect(self, input_bytes: int | None) -> None:
        """None for input of an unknown size."""
        self._input_bytes.append(input_bytes)

    def progress(self) -> tuple[int, int] | None:
        return self.started.progress() if self.started else None

    def __enter__(self) -> "Session":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        failure = self._explained(error) if error else None
        try:
            if self.started:
                self.started.close()
        except Exception:
            # An engine that has failed may not answer, and the first failure is the one to report.
            if error is None:
                raise
        finally:
            self.cleanup.close()
            if self._only_run:
                stop_own_sessions(went_well=error is None)
        if failure:
            raise failure from error

    def _explained(self, error: BaseException) -> UniquesError | None:
        if isinstance(error, ConnectionRefusedError) and self.started:
            return UniquesError("Spark has stopped, most often for lack of memory. Give it more with --memory.")
        if isinstance(error, OSError) and not isinstance(error, BrokenPipeError):
            return UniquesError(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
        return explain(error) if is_engine_failure(error) else None


def session_of(inputs: Sequence[Any]) -> SparkSession | None:
    """That of the DataFrame among the inputs, if there is one."""
    for given in inputs:
        if not isinstance(given, str):
            if not hasattr(given, "sparkSession"):
                raise UsageError(f"an input is a path or a Spark DataFrame, not a {type(given).__name__}.")
            spark: SparkSession = given.sparkSession
            return spark
    return None
