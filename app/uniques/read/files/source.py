"""Files as a source."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial

import pyarrow as pa

from uniques.engines.engine import Engine
from uniques.errors import DataError
from uniques.formats.reading import Reading
from uniques.formats.registry import FORMATS
from uniques.formats.typed import leaf_type, leaf_types, leaves
from uniques.packing.unpack import packing
from uniques.plan.columns import Columns
from uniques.plan.wanted import FILE, FOLDER, JSON_KINDS
from uniques.read.account import Account
from uniques.read.audit import add_up
from uniques.read.files.cuts import Amendments, Inspect, with_proven_cuts
from uniques.read.files.feed import local_tasks, over_files
from uniques.read.files.listing import InputFile
from uniques.read.files.looks import unchanged
from uniques.read.files.partitions import Folder, folders_of, lacking
from uniques.read.files.splits import Cut, Split
from uniques.read.files.starts import own_keys, record_type_of, record_types
from uniques.read.files.task import FileTask, Members
from uniques.read.files.window import Window, in_windows
from uniques.read.held import Held, run_listed, run_tasks
from uniques.read.scan import Scan, Source, spark_schema
from uniques.read.task import Task
from uniques.values.columns import fold

# A larger archive may have to be unpacked far before its first wanted member.
_MAX_PREVIEWED_ARCHIVE = 16 << 20
_SAMPLED_FILES = 16


@dataclass(frozen=True)
class FileSource(Source):
    files: Sequence[InputFile]
    reading: Reading
    passed_over: Sequence[str] = ()
    # Read only these members of the files.
    members: Members | None = None

    # The folders that `--where` has ruled out, and the files that are left.
    pruned_folders: int = 0
    left: Sequence[InputFile] | None = None

    @property
    def size(self) -> int:
        return sum(file.unpacked_size for file in self.files)

    def type_of(self, column: str) -> str | None:
        kind = self._type_in_files(column)
        return None if kind is None else spark_schema(pa.schema({"value": kind}))[0].dataType.simpleString()

    def preview(self, task: Task) -> None:
        """Tries the first block of the first file, unless `--where` may rule that out."""
        file = self.files[0]
        if not file.filesystem.is_direct or any(fold(column) in self._keys for column in task.wanted.columns):
            return
        split = Split(0, 0, file.entry.path, file.entry.size, name=file.name)
        with file.filesystem.open(split.path) as stream:
            is_packed = bool(packing(stream.read(8192)))
        if is_packed and split.size > _MAX_PREVIEWED_ARCHIVE:
            return
        accounts: list[Account] = []
        with Window(split) as window, closing(self._task(task).read(split, window, accounts)) as tables:  # type: ignore[arg-type, type-var]
            next(tables, None)
        add_up(accounts)

    def pruned(self, engine: Engine, columns: Columns) -> "FileSource":
        if not self._keys or columns.wanted.where is None or self.members:
            return self
        from uniques.read.files.pruning import ruled_out  # noqa: PLC0415 - the SQL parser is slow to import

        out = ruled_out(engine, columns, self._folders, lambda n, keys: own_keys(self.files[n], self.reading, keys))
        left = [file for index, file in enumerate(self.files) if index not in out]
        return replace(self, left=left, pruned_folders=len(set(out.values())))

    def scan(self, engine: Engine, task: Task) -> Scan:
        reader, files, partitions = self._task(task), self._read_files, engine.options.partitions

        def inspect(index: int) -> Cut | None:
            with files[index].filesystem.open(files[index].entry.path) as stream:
                return reader.inspect(files[index].entry.path, stream)

        def read(cuttable: Inspect, amendments: Amendments) -> tuple[Held, list[Account]]:
            amended = replace(reader, amendments=amendments)
            if all(file.filesystem.is_direct for file in files):
                tasks = local_tasks(engine, files, partitions, cuttable)
                return run_listed(engine, reader.task, partial(in_windows, amended), tasks)
            spread = partial(over_files, engine, files, partitions=partitions, inspect=cuttable)
            return run_tasks(engine, reader.task, amended, spread)

        with unchanged(files):
            held, audit = with_proven_cuts([file.name for file in files], inspect, read)
        for account in (account for account in audit.files if account.own_keys):
            if late := account.own_keys - own_keys(files[account.file], self.reading, account.own_keys):
                # A run with --where would leave the file unread, and so give another answer than this one.
                raise DataError(
                    f"{account.path}: far into it, a record has its own {min(late)!r}, which differs from its "
                    "folder's. Move the file out of that folder, or rename the folder's key."
                )
        audit.passed_over[:0], audit.pruned = self.passed_over, self.pruned_folders
        return Scan.of(held, audit)

    @property
    def _read_files(self) -> Sequence[InputFile]:
        return self.files if self.left is None else self.left

    @cached_property
    def _folders(self) -> list[dict[str, Folder]]:
        return [folders_of(file.name) for file in self.files]

    @cached_property
    def _keys(self) -> set[str]:
        return {key for folders in self._folders for key in folders}

    def _task(self, task: Task) -> FileTask:
        constants = {FILE: pa.int64()} if self.members else {}
        kept_keys = self._kept_keys() if task.wanted.with_record else []
        if task.wanted.with_record and (typed := self._whole_type):
            added = [pa.field(key, pa.string()) for key in lacking(kept_keys, [field.name for field in typed])]
            task = replace(task, record_type=pa.struct([*typed, *added]))
        elif kept_keys:
            constants[FOLDER] = pa.string()
        found = {field.column: self._type_in_files(field.column) for field in task.wanted.fields if field.is_typed}
        types = {column: kind for column, kind in found.items() if kind is not None}
        json_columns = tuple(field.column for field in task.wanted.fields if field.kind in JSON_KINDS)
        reading = replace(self.reading, json_columns=json_columns, sieve=task.sieve)
        reading = self._for_older_files(reading, task.wanted.columns)
        return FileTask(replace(task, constants=constants), reading, self.members, self._keys, kept_keys, types)

    def _for_older_files(self, reading: Reading, columns: Sequence[str]) -> Reading:
        """Lets typed files lack the columns that were added after they were written."""
        if not self._starts_typed:
            return reading
        wanted = [column for column in columns if fold(column) not in self._keys]
        fullest = _fullest(self._sampled_types)
        if fullest and not all(leaf_types(fullest, wanted)):
            fullest = _fullest(self._known_types)
        names = frozenset(fold(".".join(path)) for path in leaves(list(fullest or ())))
        return replace(reading, may_lack=tuple(column for column in wanted if fold(column) in names), fullest=names)

    @cached_property
    def _starts_typed(self) -> bool:
        """Whether there are several files, and the first is Parquet or its kin."""
        filled = [file for file in self.files if file.entry.size]
        if not filled[1:]:
            return False
        with filled[0].filesystem.open(filled[0].entry.path) as stream:
            first = stream.read(8192)
        return any(each.is_typed and each.is_signed(first) for each in FORMATS.values())

    @cached_property
    def _whole_type(self) -> pa.DataType | None:
        """That of whole records, if they are typed. Older files may have fewer columns."""
        filled = next((file for file in (*self._read_files, *self.files) if file.entry.size), None)
        first = filled and record_type_of(filled, self.reading)
        return first and _fullest([first, *self._known_types])

    def _kept_keys(self) -> list[str]:
        """The keys that are columns of the input as a whole: those below a named path, and those that vary."""
        found: dict[str, str] = {}
        for file, folders in zip(self.files, self._folders, strict=True):
            for key, folder in folders.items():
                first = self._folders[0].get(key)
                if folder.height < file.depth or first is None or first.value != folder.value:
                    found.setdefault(key, folder.key)
        order = [key for folders in self._folders for key in folders]
        return [found[key] for key in dict.fromkeys(order) if key in found]

    def _type_in_files(self, column: str) -> pa.DataType | None:
        """The type that a sample of the files agree on. Their tasks check the others."""
        kinds = {leaf_type(record, column) if record else None for record in self._sampled_types}
        if None not in self._sampled_types and fold(column) not in self._keys:
            # An older file that lacks the column has no say.
            kinds.discard(None)
        kind = kinds.pop() if len(kinds) == 1 else None
        return None if kind == pa.string() else kind

    @cached_property
    def _sampled_types(self) -> list[pa.DataType | None]:
        filled = [file for file in self.files if file.entry.size]
        return record_types([*filled[:: len(filled) // _SAMPLED_FILES + 1], *filled[-1:]], self.reading)

    @cached_property
    def _known_types(self) -> list[pa.DataType | None]:
        """Of all files where they are cheap to open, and else of a sample."""
        if all(file.filesystem.is_direct for file in self.files):
            return record_types([file for file in self.files if file.entry.size], self.reading)
        return self._sampled_types


def _fullest(records: Sequence[pa.DataType | None]) -> pa.DataType | None:
    return max(filter(None, records), key=lambda record: len(list(leaves(list(record)))), default=None)
