"""The work of one Spark task: reads its splits once, and yields kept rows, rejects and accounts together.

Accounts travel as rows beside the data, not in accumulators, so a retried task replaces its own and adds nothing.
Rows travel in packs, thousands to one array, which Spark stores at the speed of a copy.
"""

from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from typing import IO

import numpy as np
import pyarrow as pa

from uniques.errors import DataError, UniquesError, UsageError
from uniques.formats.opening import Opened, open_member, open_part
from uniques.formats.records import FIRST_REJECTED, Reason, Records
from uniques.packing.unpack import Unpacker
from uniques.read.account import Account
from uniques.read.columns import FILE, PLACE, RECORD, WEIGHT, Extract
from uniques.read.files.splits import Split
from uniques.read.label import field_type, label
from uniques.read.reduce import Reducer
from uniques.values.arrays import from_flags, from_numbers
from uniques.values.times import Times

ROWS, REJECTS, ACCOUNT = "rows", "rejects", "account"
MAX_SAMPLES = 5
_REJECT = pa.schema(
    {"split": pa.int64(), "order": pa.int64(), "line": pa.int64(), "reason": pa.string(), RECORD: pa.string()}
)
_PACK_ROWS, _PACK_BYTES, _PACKS_PER_BATCH = 4096, 128 << 10, 16
_PLACES_PER_SPLIT = 1 << 40
_SAMPLE_CHARACTERS = 120


class _Undecodable(DataError):
    def __init__(self, encoding: str | None, line: int) -> None:
        super().__init__(f"it is not {encoding or 'UTF-8'}. Name its encoding with --encoding, such as gb18030.")
        self.line = line


@dataclass(frozen=True)
class Task:
    extract: Extract
    record_type: pa.DataType = pa.string()  # noqa: RUF009 - types are immutable

    @cached_property
    def row_schema(self) -> pa.Schema:
        extract = self.extract
        columns = {field.name: field_type(field) for field in extract.fields}
        added = {RECORD: extract.with_record, PLACE: extract.with_place, FILE: extract.members, WEIGHT: True}
        return pa.schema(
            columns | {name: self.record_type if name == RECORD else pa.int64() for name in added if added[name]}
        )

    @property
    def schema(self) -> pa.Schema:
        packs = {ROWS: self.row_schema, REJECTS: _REJECT}
        return pa.schema(
            {**{name: pa.list_(pa.struct(list(row))) for name, row in packs.items()}, ACCOUNT: pa.string()}
        )

    def __call__(self, splits: Iterable[tuple[Split, IO[bytes]]]) -> Iterator[pa.RecordBatch]:
        reducer, schema = Reducer(folds=not self.extract.with_place), self.schema
        accounts: list[Account] = []
        sizes: list[tuple[int, int]] = []

        def kept(tables: Iterator[pa.Table]) -> Iterator[pa.RecordBatch]:
            for rows in tables:
                sizes.append((len(rows), rows.nbytes))
                yield from _packs(schema, ROWS, rows)

        for split, stream in splits:
            for kind, table in self.read(split, stream, accounts):
                yield from kept(reducer.add(table)) if kind == ROWS else _packs(schema, kind, table)
            if accounts[-1].fault:
                break
        yield from kept(reducer.drain())
        if accounts:
            accounts[-1].folded_rows = sum(rows for rows, _ in sizes)
            accounts[-1].folded_bytes = sum(size for _, size in sizes)
            yield _batch(schema, ACCOUNT, pa.array([account.to_json() for account in accounts], pa.string()))

    def read(
        self, split: Split, stream: IO[bytes], accounts: list[Account]
    ) -> Generator[tuple[str, pa.Table], None, None]:
        """The split's kept rows and rejects, block by block. Its accounts are appended to the list."""
        reading, columns, whole = self.extract.reading, self.extract.columns, self.extract.with_record
        unpacker, row_schema = Unpacker(reading.member, reading.site_table), self.row_schema
        account, place = Account(split.index), split.index * _PLACES_PER_SPLIT

        def tables(opened: Opened) -> Iterator[tuple[str, pa.Table]]:
            nonlocal place
            account.shape = opened.shape
            for records in opened.blocks:
                if len(records.reasons):
                    yield from self._enter(records, account, row_schema, place, split.file)
                    place += len(records.reasons)
                account.lines += records.line_count()
            account.ended_at_boundary = opened.ended_at_boundary

        first = len(accounts)
        try:
            if split.cuttable:
                end = None if split.ends_file else split.end
                yield from tables(open_part(split.cuttable, stream, split.start, end, reading, columns, whole))
                accounts.append(account)
                return
            for order, member in enumerate(unpacker.members(stream)):
                if self.extract.members and (split.file, order) not in self.extract.members:
                    continue
                account.member, account.order = member.name, order
                with ExitStack() as stack:
                    yield from tables(open_member(split.path, member, reading, columns, whole, stack))
                accounts.append(account)
                account = Account(split.index, order=order + 1)
            accounts[first].passed_over = unpacker.passed_over
        except UniquesError as error:
            account.fault, account.fault_is_usage = str(error), isinstance(error, UsageError)
            account.fault_line = error.line if isinstance(error, _Undecodable) else None
            accounts.append(account)

    def _enter(
        self, records: Records, account: Account, schema: pa.Schema, place: int, file: int
    ) -> Iterator[tuple[str, pa.Table]]:
        fields, times = label(records, self.extract)
        reasons, count = records.reasons, len(records.reasons)
        kept = reasons == Reason.KEPT
        all_kept = bool(kept.all())
        for reason, found in enumerate([count] if all_kept else np.bincount(reasons).tolist()):
            if found:
                name = Reason(reason).name.lower()
                account.counts[name] = account.counts.get(name, 0) + found
        if not all_kept and (reasons >= FIRST_REJECTED).any():
            yield from self._rejects(records, account)
        if times and (timed := kept & times.valid).any():
            _widen_span(account, times, timed)
        for name in (field.name for field in self.extract.fields if field.kind == "digits"):
            account.has_non_digits |= fields[name].false_count > 0
        if self.extract.with_record and fields[RECORD].type != self.record_type:
            raise DataError("its format or columns differ from the first file's. De-duplicate each kind on its own.")
        if self.extract.with_place:
            fields[PLACE] = np.arange(place, place + count)
        if self.extract.members:
            fields[FILE] = np.full(count, self.extract.members[file, account.order])
        fields[WEIGHT] = from_numbers(np.ones(count, np.int64))
        rows = pa.RecordBatch.from_arrays([fields[name] for name in schema.names], schema=schema)
        yield ROWS, pa.Table.from_batches([rows if all_kept else rows.filter(from_flags(kept))])

    def _rejects(self, records: Records, account: Account) -> Iterator[tuple[str, pa.Table]]:
        undecodable = np.flatnonzero(records.reasons == Reason.BAD_ENCODING)[:1]
        if len(undecodable) and self.extract.max_rejects is None:
            raise _Undecodable(
                self.extract.reading.encoding, account.lines + 1 + int(records.lines_before(undecodable)[0])
            )
        room = MAX_SAMPLES - len(account.samples)
        which = np.flatnonzero(records.reasons >= FIRST_REJECTED)[: None if self.extract.with_rejects else room]
        if not len(which):
            return
        lines = (account.lines + 1 + records.lines_before(which)).tolist()
        reasons = [Reason(reason).name.lower() for reason in records.reasons[which]]
        texts = [record.decode(errors="backslashreplace") for record in records.shown(which)]
        account.samples += zip(lines[:room], reasons, (text[:_SAMPLE_CHARACTERS] for text in texts), strict=False)
        if self.extract.with_rejects:
            places = [[account.split] * len(lines), [account.order] * len(lines)]
            yield REJECTS, pa.table([*places, lines, reasons, texts], _REJECT)


def _widen_span(account: Account, times: Times, which: np.ndarray) -> None:
    ends = [*account.span, int(times.instant[which].min()), int(times.instant[which].max())]
    account.span = [min(ends), max(ends)]
    account.has_clock |= bool(times.has_clock[which].any())


def _packs(schema: pa.Schema, column: str, rows: pa.Table) -> Iterator[pa.RecordBatch]:
    step = max(1, min(_PACK_ROWS, len(rows) * _PACK_BYTES // max(1, rows.nbytes)))
    kind = schema.field(column).type
    for start in range(0, len(rows), step * _PACKS_PER_BATCH):
        columns = [pa.concat_arrays(c.chunks) for c in rows.slice(start, step * _PACKS_PER_BATCH).columns]
        part = pa.StructArray.from_arrays(columns, fields=list(kind.value_type))
        yield _batch(schema, column, pa.ListArray.from_arrays([*range(0, len(part), step), len(part)], part, kind))


def _batch(schema: pa.Schema, column: str, values: pa.Array) -> pa.RecordBatch:
    arrays = [values if field.name == column else pa.nulls(len(values), field.type) for field in schema]
    return pa.RecordBatch.from_arrays(arrays, schema=schema)
