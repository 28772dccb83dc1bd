"""Files as a source."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql import DataFrame

from uniques.errors import DataError, UniquesError
from uniques.formats.opening import Cuttable, inspect_file, record_type
from uniques.formats.reading import Reading
from uniques.packing.unpack import Unpacker, packing
from uniques.read.account import Account
from uniques.read.audit import add_up
from uniques.read.files.cuts import Inspect, with_proven_cuts
from uniques.read.files.feed import over_files
from uniques.read.files.listing import InputFile
from uniques.read.files.splits import Split
from uniques.read.files.task import FileTask, Members
from uniques.read.files.window import Window
from uniques.read.rules import Rules
from uniques.read.scan import Scan, run_tasks
from uniques.read.task import Task
from uniques.read.wanted import Wanted
from uniques.spark.session import Session

# A larger archive may have to be unpacked far before its first wanted member.
_MAX_PREVIEWED_ARCHIVE = 16 << 20


@dataclass(frozen=True)
class FileSource:
    session: Session
    files: Sequence[InputFile]
    reading: Reading
    passed_over: Sequence[str] = ()
    # Read only these members of the files.
    members: Members | None = None

    def preview(self, wanted: Wanted, rules: Rules) -> None:
        """Tries the first block of the first file."""
        file = self.files[0]
        if not file.filesystem.is_direct:
            return
        split = Split(0, 0, file.entry.path, file.entry.size)
        with file.filesystem.open(split.path) as stream:
            if packing(stream.read(8192)) and split.size > _MAX_PREVIEWED_ARCHIVE:
                return
        accounts: list[Account] = []
        with Window(split) as window, closing(self._task(wanted, rules).read(split, window, accounts)) as tables:  # type: ignore[arg-type, type-var]
            next(tables, None)
        add_up(accounts)

    def scan(self, wanted: Wanted, rules: Rules) -> Scan:
        engine, reader, paths = self.session.engine, self._task(wanted, rules), [f.entry.path for f in self.files]

        def inspect(index: int) -> Cuttable | None:
            with self.files[index].filesystem.open(paths[index]) as stream:
                return inspect_file(paths[index], stream, self.reading, wanted.columns)

        def read(cuttable: Inspect) -> tuple[DataFrame, list[Account]]:
            partitions = self.session.options.partitions
            return run_tasks(engine, over_files(engine, self.files, reader, reader.task.schema, partitions, cuttable))

        packs, audit = with_proven_cuts(paths, inspect, read)
        audit.passed_over[:0] = self.passed_over
        return Scan(packs, audit)

    def _task(self, wanted: Wanted, rules: Rules) -> FileTask:
        whole = (self._record_type() if wanted.with_record else None) or pa.string()
        return FileTask(Task(wanted, rules, whole, with_file=bool(self.members)), self.reading, self.members)

    def _record_type(self) -> pa.DataType | None:
        """Spark must know the columns of typed records before it gets any, so the first file tells them."""
        for file in [file for file in self.files if file.entry.size][:1]:
            with file.filesystem.open(file.entry.path) as stream:
                try:
                    members = Unpacker(self.reading.member).members(stream)
                    return record_type(file.entry.path, next(members), self.reading)
                except UniquesError as error:
                    raise DataError(f"{file.entry.path}: {error}") from error
        return None
