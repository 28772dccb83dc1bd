"""The store as one object, for Python callers. Each verb runs the command of the same name."""

import os
from contextlib import ExitStack
from typing import Any

from pyspark.sql import SparkSession

from uniques.engines.choice import Needs, choose
from uniques.engines.failures import plain_failures
from uniques.engines.options import EngineOptions, engine_options
from uniques.engines.start import running
from uniques.engines.surroundings import look_around
from uniques.fs.locate import FileSystems
from uniques.fs.pipes import Pipes
from uniques.options import known_only
from uniques.result import Result
from uniques.runner import run
from uniques.store.questions.status import status
from uniques.store.table.versions import folder_at, latest_manifest


class Store:
    """A folder that keeps each day's distinct ids, so that logs are read once and every range stays exact.

    Each verb takes the options of its command as keyword arguments, and all but `status` return a `Result`.
    """

    def __init__(self, path: str | os.PathLike[str], spark: SparkSession | None = None, **engine: Any) -> None:
        """Nothing is opened yet. `engine` takes the options `engine`, `master`, `memory` and their like."""
        self.path, self._spark, self._engine = os.fspath(path), spark, known_only("Store", engine, EngineOptions)
        engine_options(self._engine)

    def load(self, *inputs: Any, **options: Any) -> Result:
        """Add files. The first load fixes `id`, `by`, `time` and how values are read. Rows: day, before, after."""
        return self._run("load", *inputs, **options)

    def query(self, **options: Any) -> Result:
        """Uniques and records, with `by`, `every`, `rolling`, `new`, `totals`, `top`, `did`, `never` and more."""
        return self._run("query", **options)

    def retention(self, **options: Any) -> Result:
        """Cohort, offset, size and returned, with `by`, `every`, `from_`, `to` and `where`."""
        return self._run("retention", **options)

    def overlap(self, **options: Any) -> Result:
        """The ids that each two groups of the column `by` share."""
        return self._run("overlap", **options)

    def status(self) -> dict[str, Any]:
        """The definitions, days, size and last change. On a local store this starts no engine."""
        with plain_failures(), ExitStack() as cleanup:
            options, around = engine_options(self._engine), look_around(self._spark)
            filesystems = FileSystems(Pipes(cleanup), around.may_have_remote_default(options))
            if not filesystems.reaches(self.path):
                choice = choose(options, Needs(remote_paths=True), around)
                filesystems = filesystems.through(cleanup.enter_context(running(choice, options, self._spark)))
            return status(latest_manifest(folder_at(self.path, filesystems)))

    def history(self) -> Result:
        """A row for each file, ledger entry and changed day of each change."""
        return self._run("history")

    def report(self, **options: Any) -> Result:
        """Write a page of charts to the file `output`. The rows are its daily counts."""
        return self._run("report", **options)

    def unload(self, *files: Any, **options: Any) -> Result:
        """Take out loaded files, or the days from `from_` to `to`. Rows: day, before, after."""
        return self._run("unload", *files, **options)

    def forget(self, **options: Any) -> Result:
        """Erase the ids in `id` or `id_file`, and skip them in later loads."""
        return self._run("forget", **options)

    def compact(self, **options: Any) -> Result:
        """Merge small files; with `before`, drop the earlier days."""
        return self._run("compact", **options)

    def __repr__(self) -> str:
        return f"Store({self.path!r})"

    def _run(self, verb: str, *inputs: Any, **options: Any) -> Result:
        result: Result = run(verb, self.path, *inputs, spark=self._spark, **(self._engine | options))
        return result
