"""Files as a source."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial

import pyarrow as pa

from uniques.engines.engine import Engine
from uniques.errors import DataError, UniquesError
from uniques.formats.opening import open_member, record_type
from uniques.formats.reading import Reading
from uniques.formats.registry import FORMATS
from uniques.formats.typed import leaf_type, leaf_types, leaves
from uniques.packing.unpack import Member, Unpacker, packing
from uniques.plan.columns import Columns
from uniques.plan.wanted import FILE, FOLDER
from uniques.read.account import Account
from uniques.read.audit import add_up
from uniques.read.files.cuts import Amendments, Inspect, with_proven_cuts
from uniques.read.files.feed import local_tasks, over_files
from uniques.read.files.listing import InputFile
from uniques.read.files.partitions import Folder, folders_of, lacking
from uniques.read.files.splits import Cut, Split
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

        out = ruled_out(engine, columns, self._folders, lambda index, keys: self._own_keys(self.files[index], keys))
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

        held, audit = with_proven_cuts([file.name for file in files], inspect, read)
        # A task sees by itself that a local file changes. Of a remote one it gets only the bytes.
        for file in files:
            if not file.filesystem.is_direct and file.filesystem.stat(file.entry.path) != file.entry:
                raise DataError(f"{file.name}: it changed during the run. Run again when nothing is writing it.")
        for account in (account for account in audit.files if account.own_keys):
            if late := account.own_keys - self._own_keys(files[account.file], account.own_keys):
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
        json_columns = tuple(field.column for field in task.wanted.fields if field.kind == "json")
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
        first = self._record_type([*self._read_files, *self.files])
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
        return self._types_of([*filled[:: len(filled) // _SAMPLED_FILES + 1], *filled[-1:]])

    @cached_property
    def _known_types(self) -> list[pa.DataType | None]:
        """Of all files where they are cheap to open, and else of a sample."""
        if all(file.filesystem.is_direct for file in self.files):
            return self._types_of([file for file in self.files if file.entry.size])
        return self._sampled_types

    def _types_of(self, files: Sequence[InputFile]) -> list[pa.DataType | None]:
        """The different ones, up to the first file of text, which has None."""
        found = {}
        for file in files:
            # A damaged file may be one that `--where` rules out. If not, its task reports it.
            with suppress(DataError):
                found[self._record_type([file])] = True
            if None in found:
                break
        return list(found)

    def _record_type(self, files: Sequence[InputFile]) -> pa.DataType | None:
        """The columns of the first file that is not empty, if its records are typed."""
        for file in [file for file in files if file.entry.size][:1]:
            with self._first_member(file) as member:
                return record_type(file.entry.path, member, self.reading)
        return None

    def _own_keys(self, file: InputFile, keys: Collection[str]) -> set[str]:
        """Those that the file has as columns: by its header or schema, and in JSON and XML by its first block."""
        own: set[str] = set()
        # A damaged file has none.
        with suppress(UniquesError, OSError), file.filesystem.open(file.entry.path) as stream:
            for member in Unpacker(self.reading.member, self.reading.site_table).members(stream):
                with ExitStack() as stack:
                    opened = open_member(file.entry.path, member, self.reading, [], False, stack)
                    if not opened.shape.columns:
                        next(iter(opened.blocks), None)
                    own.update(map(fold, opened.shape.columns))
        return own & set(keys)

    @contextmanager
    def _first_member(self, file: InputFile) -> Iterator[Member]:
        with file.filesystem.open(file.entry.path) as stream:
            try:
                members = Unpacker(self.reading.member, self.reading.site_table).members(stream)
                yield next(members)
            except UniquesError as error:
                raise DataError(f"{file.name}: {error}") from error


def _fullest(records: Sequence[pa.DataType | None]) -> pa.DataType | None:
    return max(filter(None, records), key=lambda record: len(list(leaves(list(record)))), default=None)
