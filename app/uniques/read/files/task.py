"""A task that reads splits of files."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import IO

import pyarrow as pa

from uniques.errors import UniquesError
from uniques.formats.opening import open_member, open_part
from uniques.formats.reading import Reading
from uniques.packing.unpack import Unpacker
from uniques.read.account import Account
from uniques.read.files.splits import Split
from uniques.read.task import Tables, Task, note_fault

# Each wanted member, as its file's index and its place in the archive, and the number that its rows get in FILE.
Members = Mapping[tuple[int, int], int]


@dataclass(frozen=True)
class FileTask:
    task: Task
    reading: Reading
    members: Members | None = None

    def __call__(self, splits: Iterable[tuple[Split, IO[bytes]]]) -> Iterator[pa.RecordBatch]:
        accounts: list[Account] = []

        def tables() -> Tables:
            for split, stream in splits:
                yield from self.read(split, stream, accounts)
                if accounts[-1].fault:
                    break

        return self.task.packs(tables(), accounts)

    def read(self, split: Split, stream: IO[bytes], accounts: list[Account]) -> Tables:
        """The split's kept rows and rejects. Its accounts are appended to the list."""
        how = self.reading, self.task.wanted.columns, self.task.wanted.with_record
        unpacker = Unpacker(self.reading.member, self.reading.site_table)
        account, first, before = Account(split.index, split.file, split.path, not split.start), len(accounts), 0
        try:
            if split.cuttable:
                end = None if split.ends_file else split.end
                yield from self.task.enter(open_part(split.cuttable, stream, split.start, end, *how), account)
                accounts.append(account)
                return
            for order, member in enumerate(unpacker.members(stream)):
                number = self.members.get((split.file, order)) if self.members else 0
                if number is None:
                    continue
                account.path, account.order = _path(split, member.name), order
                with ExitStack() as stack:
                    yield from self.task.enter(open_member(split.path, member, *how, stack), account, before, number)
                accounts.append(account)
                before += sum(account.counts.values())
                account = Account(split.index, split.file, split.path, order=order + 1)
            accounts[first].passed_over = [_path(split, name) for name in unpacker.passed_over]
        except UniquesError as error:
            note_fault(account, error)
            accounts.append(account)


def _path(split: Split, member: str | None) -> str:
    return f"{split.path}!{member}" if member else split.path
