"""A task that reads splits of files."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import tee
from typing import IO

import pyarrow as pa

from uniques.errors import DataError, UniquesError, UsageError
from uniques.formats.opening import Opened, inspect_file, open_member, open_part
from uniques.formats.reading import Reading
from uniques.formats.records import Block
from uniques.formats.registry import ending
from uniques.formats.typed import TypedBlock, portable
from uniques.packing.unpack import Member, Unpacker
from uniques.plan.wanted import FILE, FOLDER
from uniques.read.account import Account, Fault
from uniques.read.files.columnar import Decoded, as_columnar
from uniques.read.files.cuts import Amendments
from uniques.read.files.partitions import FolderColumns
from uniques.read.files.splits import Cut, Split
from uniques.read.task import Tables, Task
from uniques.values.columns import fold
from uniques.values.text import decode
from uniques.values.written import weigh_escapes
from uniques.write.verbatim import folder_code

# Each wanted member, as its file's index and its place in the archive, and the number that its rows get in FILE.
Members = Mapping[tuple[int, int], int]
_DECLARE_COLUMNS = ("delimited", "parquet", "orc", "avro")


@dataclass(frozen=True)
class FileTask:
    task: Task
    reading: Reading
    members: Members | None = None
    # The folded keys of all the input's `key=value` folders, and those that a whole record must keep.
    keys: Collection[str] = ()
    kept_keys: Sequence[str] = ()
    # The types that the user's SQL was read with.
    types: Mapping[str, pa.DataType] = field(default_factory=dict)
    amendments: Amendments = field(default_factory=dict)

    def __call__(self, splits: Iterable[tuple[Split, IO[bytes]]]) -> Tables:
        accounts: list[Account] = []

        def tables() -> Tables:
            for split, stream in splits:
                yield from self.read(split, stream, accounts)
                accounts[-1].checksum = getattr(stream, "checksum", None)
                if accounts[-1].fault:
                    break

        return self.task.finished(tables(), accounts)

    def inspect(self, path: str, stream: IO[bytes]) -> Cut | None:
        """Whether a file can be read in parts."""

        def inspected(columns: list[str]) -> Cut | None:
            stream.seek(0)
            found = inspect_file(path, stream, self.reading, columns)
            if not (found and found.format):
                return Cut(**vars(found), columns=tuple(columns)) if found else None
            try:
                reader = found.format.open(stream, self.reading, columns)
            except UniquesError:
                return None
            columnar = None if self.task.wanted.with_record else as_columnar(reader, columns)
            return Cut(**vars(found), columns=tuple(columns), columnar=columnar)

        return inspected(self._folder_columns(path).own(lambda columns: inspected(columns) is not None))

    def read(self, split: Split, stream: IO[bytes], accounts: list[Account]) -> Tables:
        """The split's kept rows and rejects. Its accounts are appended to the list."""
        whole, folders = self.task.wanted.with_record, self._folder_columns(split.path)
        unpacker = Unpacker(self.reading.member, self.reading.site_table)
        account, first, before = Account(split.index, split.file, _name(split), not split.start), len(accounts), 0
        try:
            if cut := split.cuttable:
                end = None if split.ends_file else split.end
                if cut.columnar and isinstance(stream, Decoded):
                    # A part in which no row group lies gives no rows, and so no account.
                    opened, account.starts_file = cut.columnar.opened(cut.columns, stream.rows), None
                else:
                    opened = open_part(cut, stream, split.start, end, self._reading(account), cut.columns, whole)
                yield from self.enter(opened, cut.columns, folders, account)
                accounts.append(account)
                return
            for order, member in enumerate(unpacker.members(stream)):
                if self.members and (split.file, order) not in self.members:
                    continue
                account.path, account.order = _name(split, member.name), order
                with ExitStack() as stack:
                    opened, own = self._open(split.path, member, self._reading(account), folders, stack)
                    yield from self.enter(opened, own, folders, account, before)
                accounts.append(account)
                before += sum(account.counts.values())
                account = Account(split.index, split.file, _name(split), order=order + 1)
            accounts[first].passed_over = [_name(split, name) for name in unpacker.passed_over]
        except UniquesError as error:
            account.fault = Fault.of(error)
            accounts.append(account)

    def enter(
        self, opened: Opened, own: Sequence[str], folders: FolderColumns, account: Account, before: int = 0
    ) -> Tables:
        constants = {
            FILE: self.members[account.file, account.order] if self.members else 0,
            FOLDER: folder_code(folders.relative_folder()),
        }
        if self.task.wanted.shapes_only and opened.shape.format in _DECLARE_COLUMNS:
            opened = replace(opened, blocks=iter(()))
        prepare = partial(self._prepare, folders, own, list(opened.shape.unseen), account)
        yield from self.task.enter(opened, account, before, constants, prepare)
        account.shape.unseen = [column for column in account.shape.unseen if column not in folders.optional]
        account.folder = folders.relative_folder()
        account.folder_keys = [folder.key for folder in folders.folders.values()]

    def _reading(self, account: Account) -> Reading:
        return replace(self.reading, **self.amendments.get((account.file, account.order), {}))

    def _folder_columns(self, path: str) -> FolderColumns:
        wanted = self.task.wanted
        optional = [column for column in wanted.columns if wanted.columns_may_lack or fold(column) in self.keys]
        return FolderColumns(path, wanted.columns, optional, self.kept_keys)

    def _open(
        self, path: str, member: Member, reading: Reading, folders: FolderColumns, stack: ExitStack
    ) -> tuple[Opened, list[str]]:
        chunks = member.chunks

        def opens(columns: list[str]) -> bool:
            nonlocal chunks
            chunks, trial = tee(chunks)
            try:
                with ExitStack() as scratch:
                    open_member(path, replace(member, chunks=trial), reading, columns, False, scratch)
            except UsageError:
                return False
            return True

        own = folders.own(opens)
        whole = self.task.wanted.with_record
        return open_member(path, replace(member, chunks=chunks), reading, own, whole, stack), own

    def _prepare(
        self, folders: FolderColumns, own: Sequence[str], undeclared: Sequence[str], account: Account, records: Block
    ) -> None:
        if folders.optional or folders.kept_keys:
            account.own_keys = sorted({*account.own_keys, *folders.fill(own, undeclared, records)})
        is_named = self.reading.format or self.reading.result
        if self.task.wanted.is_compared and account.shape.format == "delimited" and not is_named:
            for column in self.task.wanted.id_columns & set(folders.columns):
                text, _ = decode(records.values[folders.columns.index(column)])
                weigh_escapes(text, ending(account.path), account.evidence)
        for column, kind in self.types.items():
            found = records.values[folders.columns.index(column)].type
            if pa.types.is_null(found):
                records.values[folders.columns.index(column)] = pa.nulls(len(records.reasons), kind)
            elif not isinstance(records, TypedBlock) or portable([pa.field(column, found)])[0].type != kind:
                raise DataError(
                    f"its column {column!r} is not {kind}, as in the other files, so the SQL would mean another "
                    "thing here. Run each kind of file on its own."
                )


def _name(split: Split, member: str | None = None) -> str:
    return f"{split.name or split.path}!{member}" if member else split.name or split.path
