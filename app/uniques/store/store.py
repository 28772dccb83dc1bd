"""The store as one object, for Python callers and for the command line."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from pyspark.sql import SparkSession

from uniques.engines.options import EngineOptions, engine_options
from uniques.engines.session import Session
from uniques.errors import UsageError
from uniques.formats.reading import Reading
from uniques.fs.locate import FileSystems
from uniques.options import flat_inputs, known_only, parse, parse_only
from uniques.read.rules import Rules
from uniques.report.options import ReportOptions
from uniques.result import Result
from uniques.store import options as of
from uniques.store.compact import compact
from uniques.store.forget import forget, given_ids
from uniques.store.ingest.load import Load
from uniques.store.ingest.unload import unload
from uniques.store.overview.figures import report
from uniques.store.questions.counts import query
from uniques.store.questions.history import history
from uniques.store.questions.overlap import overlap
from uniques.store.questions.retention import retention
from uniques.store.questions.status import status
from uniques.store.table.folder import StoreFolder
from uniques.store.table.versions import Table
from uniques.write.answer import Answer
from uniques.write.options import Accounting, Writing
from uniques.write.outputs import Outputs

Path = str | os.PathLike[str]


class Store:
    """A folder that keeps each day's distinct ids, so that logs are read once and every range stays exact.

    Each verb takes the options of its command as keyword arguments, and all but `status` return a `Result`.
    """

    def __init__(self, path: Path, spark: SparkSession | None = None, **engine: Any) -> None:
        """Nothing is opened yet. `engine` takes the options `engine`, `master`, `memory` and their like."""
        self.path, self._spark = os.fspath(path), spark
        self._engine = engine_options(known_only("Store", engine, EngineOptions))
        self._outputs: Outputs | None = None

    @classmethod
    def in_run(cls, path: Path, outputs: Outputs) -> "Store":
        """For a job: the verbs use that run's session, and leave it to the run to compute their rows."""
        store = cls(path, engine=outputs.filesystems.session.options.engine)
        store._outputs = outputs
        return store

    def load(self, *inputs: Any, **options: Any) -> Result:
        """Add files. The first load fixes `id`, `by`, `time` and how values are read. Rows: day, before, after."""
        given = known_only("load", options, of.LoadOptions, Reading, Rules)
        load = Load(flat_inputs(inputs), parse(of.LoadOptions, given), parse(Reading, given), parse(Rules, given))
        return self._do("load", load.into)

    def query(self, **options: Any) -> Result:
        """Uniques and records, with `by`, `every`, `rolling`, `new`, `totals`, `top`, `did`, `never` and more."""
        return self._ask("query", query, of.QueryOptions, options)

    def retention(self, **options: Any) -> Result:
        """Cohort, offset, size and returned, with `by`, `every`, `from_`, `to` and `where`."""
        return self._ask("retention", retention, of.RetentionOptions, options)

    def overlap(self, **options: Any) -> Result:
        """The ids that each two groups of the column `by` share."""
        return self._ask("overlap", overlap, of.OverlapOptions, options)

    def status(self) -> dict[str, Any]:
        """The definitions, days, size and last change. On a local store this starts no engine."""
        with self._open() as outputs:
            return self._table(outputs).read(status)

    def history(self) -> Result:
        """A row for each file, ledger entry and changed day of each change."""
        return self._do("history", lambda table, _: table.read(history))

    def report(self, **options: Any) -> Result:
        """Write a page of charts to the file `output`. The rows are its daily counts."""
        return self._do("report", partial(report, parse_only("report", ReportOptions, options)))

    def unload(self, *files: Any, **options: Any) -> Result:
        """Take out loaded files, or the days from `from_` to `to`. Rows: day, before, after."""
        names, chosen = flat_inputs(files), parse_only("unload", of.UnloadOptions, options)
        if bool(names) == bool(chosen.from_):
            raise UsageError("unload takes either files, or --from DAY and --to DAY, as in: uniques unload shop a.csv")
        return self._do("unload", lambda table, to: table.change(partial(unload, names, chosen, to.filesystems)))

    def forget(self, **options: Any) -> Result:
        """Erase the ids in `id` or `id_file`, and skip them in later loads."""
        chosen = parse_only("forget", of.ForgetOptions, options)
        return self._do("forget", lambda table, to: table.change(partial(forget, given_ids(chosen, to.filesystems))))

    def compact(self, **options: Any) -> Result:
        """Merge small files; with `before`, drop the earlier days."""
        chosen = parse_only("compact", of.CompactOptions, options)
        return self._do("compact", lambda table, _: table.change(partial(compact, chosen)))

    def __repr__(self) -> str:
        return f"Store({self.path!r})"

    def _ask(self, verb: str, question: Callable[..., Answer], group: type[Any], options: dict[str, Any]) -> Result:
        chosen = parse_only(verb, group, options)
        return self._do(verb, lambda table, _: table.read(partial(question, chosen)))

    def _do(self, verb: str, work: Callable[[Table, Outputs], Answer]) -> Result:
        with self._open() as outputs:
            result, session = Result(verb, work(self._table(outputs), outputs)), outputs.filesystems.session
            if not self._outputs:
                result.note_engine(session)
                result.keep(session.engine)
            return result

    @contextmanager
    def _open(self) -> Iterator[Outputs]:
        if self._outputs:
            yield self._outputs
            return
        with Session(self._engine, self._spark) as session:
            yield Outputs(FileSystems(session), Writing(), Accounting())

    def _table(self, outputs: Outputs) -> Table:
        filesystem = outputs.filesystems.of(self.path)
        folder = StoreFolder(filesystem, filesystem.resolve(self.path))
        outputs.keep_clear_of({folder.root})
        return Table(outputs.filesystems.session, folder)
