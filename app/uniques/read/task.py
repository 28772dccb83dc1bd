"""The work of one Spark task, on any source: yields its kept rows, its rejects and its accounts together.

Accounts travel as rows beside the data, not in accumulators, so a retried task replaces its own and adds nothing.
Rows travel in packs, thousands to one array, which Spark stores at the speed of a copy.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from uniques.errors import DataError, UniquesError, UsageError
from uniques.formats.opening import Opened
from uniques.formats.records import FIRST_REJECTED, Block, Reason
from uniques.read.account import Account
from uniques.read.label import LookUp, field_types, label
from uniques.read.reduce import Reducer
from uniques.read.rules import Rules
from uniques.read.wanted import ORIGIN, PLACE, RECORD, Wanted
from uniques.values.arrays import from_flags, from_numbers
from uniques.values.rules import WEIGHT
from uniques.values.times import Times

ROWS, REJECTS, ACCOUNTS = "rows", "rejects", "accounts"
MAX_SAMPLES = 5
_REJECT = pa.schema(
    {"split": pa.int64(), "order": pa.int64(), "line": pa.int64(), "reason": pa.string(), RECORD: pa.string()}
)
_PACK_ROWS, _PACK_BYTES, _PACKS_PER_BATCH = 4096, 128 << 10, 16
_ORIGIN = pa.struct([field for field in _REJECT if field.name != "reason"])
PLACES_PER_SPLIT = 1 << 40
SAMPLE_CHARACTERS = 120
# Each table is ROWS or REJECTS.
Tables = Iterator[tuple[str, pa.Table]]


class Undecodable(DataError):
    def __init__(self, line: int) -> None:
        super().__init__("its text does not decode. Name its encoding with --encoding, such as gb18030.")
        self.line = line


@dataclass(frozen=True)
class Task:
    wanted: Wanted
    rules: Rules
    look_up: LookUp | None = None
    # The source fills in the rest: the type of a whole record, and of the columns that are the same for a whole file.
    record_type: pa.DataType = pa.string()  # noqa: RUF009 - types are immutable
    constants: Mapping[str, pa.DataType] = field(default_factory=dict)

    @cached_property
    def row_schema(self) -> pa.Schema:
        wanted = self.wanted
        asked = {RECORD: wanted.with_record, PLACE: wanted.with_place, ORIGIN: wanted.with_origin}
        added = {RECORD: self.record_type, PLACE: pa.int64(), ORIGIN: _ORIGIN}
        columns = field_types(wanted) | {name: kind for name, kind in added.items() if asked[name]}
        return pa.schema({**columns, **self.constants, WEIGHT: pa.int64()})

    @property
    def folds(self) -> bool:
        return not (self.wanted.with_place or self.wanted.with_origin)

    @property
    def schema(self) -> pa.Schema:
        packs = {ROWS: self.row_schema, REJECTS: _REJECT}
        return pa.schema(
            {**{name: pa.list_(pa.struct(list(row))) for name, row in packs.items()}, ACCOUNTS: pa.string()}
        )

    def packs(self, tables: Tables, accounts: list[Account]) -> Iterator[pa.RecordBatch]:
        """What Spark gets. Reading the tables fills the list of accounts."""
        reducer, schema = Reducer(self.folds, self.wanted.may_repeat), self.schema
        sizes: list[tuple[int, int]] = []

        def kept(folded: Iterator[pa.Table]) -> Iterator[pa.RecordBatch]:
            for rows in folded:
                sizes.append((len(rows), rows.nbytes))
                yield from _packs(schema, ROWS, rows)

        for kind, table in tables:
            yield from kept(reducer.add(table)) if kind == ROWS else _packs(schema, kind, table)
        yield from kept(reducer.drain())
        if accounts:
            accounts[-1].rows, accounts[-1].bytes = sum(rows for rows, _ in sizes), sum(size for _, size in sizes)
            yield _batch(schema, ACCOUNTS, pa.array([json.dumps(accounts, default=vars)]))

    def enter(
        self,
        opened: Opened,
        account: Account,
        before: int = 0,
        constants: Mapping[str, Any] | None = None,
        prepare: Callable[[Block], None] = lambda _: None,
    ) -> Tables:
        """The kept rows and the rejects, block by block. `before` records of this split have been read already."""
        account.shape, place = opened.shape, account.split * PLACES_PER_SPLIT + before
        for records in opened.blocks:
            if len(records.reasons):
                prepare(records)
                yield from self._enter_block(records, account, place, constants or {})
                place += len(records.reasons)
            account.lines += records.line_count()
        account.ended_at_boundary = opened.ended_at_boundary

    def _enter_block(self, records: Block, account: Account, place: int, constants: Mapping[str, Any]) -> Tables:
        fields, times = label(records, self.wanted, self.rules, self.look_up, account.evidence)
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
        if self.wanted.with_record and fields[RECORD].type != self.record_type:
            raise DataError("its format or columns differ from the first file's. De-duplicate each kind on its own.")
        if self.wanted.with_place:
            fields[PLACE] = np.arange(place, place + count)
        if self.wanted.with_origin:
            fields[ORIGIN] = self._origins(records, account)
        fields |= {name: pa.repeat(pa.scalar(constants[name], kind), count) for name, kind in self.constants.items()}
        fields[WEIGHT] = from_numbers(np.ones(count, np.int64))
        rows = pa.RecordBatch.from_arrays([fields[name] for name in self.row_schema.names], schema=self.row_schema)
        yield ROWS, pa.Table.from_batches([rows if all_kept else rows.filter(from_flags(kept))])

    def _origins(self, records: Block, account: Account) -> pa.Array:
        every = np.arange(len(records.reasons))
        texts = _shown(records, every) if self.wanted.with_rejects else pa.nulls(len(every), pa.string())
        lines = account.lines + 1 + records.lines_before(every)
        columns = [np.full_like(every, account.split), np.full_like(every, account.order), lines, texts]
        return pa.StructArray.from_arrays(columns, fields=list(_ORIGIN))

    def _rejects(self, records: Block, account: Account) -> Tables:
        undecodable = np.flatnonzero(records.reasons == Reason.BAD_ENCODING)[:1]
        if len(undecodable) and self.rules.max_rejects is None:
            raise Undecodable(account.lines + 1 + int(records.lines_before(undecodable)[0]))
        room = MAX_SAMPLES - len(account.samples)
        which = np.flatnonzero(records.reasons >= FIRST_REJECTED)[: None if self.wanted.with_rejects else room]
        if not len(which):
            return
        lines = (account.lines + 1 + records.lines_before(which)).tolist()
        reasons = [Reason(reason).name.lower() for reason in records.reasons[which]]
        texts = _shown(records, which)
        account.samples += zip(lines[:room], reasons, (text[:SAMPLE_CHARACTERS] for text in texts), strict=False)
        if self.wanted.with_rejects:
            places = [[account.split] * len(lines), [account.order] * len(lines)]
            yield REJECTS, pa.table([*places, lines, reasons, texts], _REJECT)


def note_fault(account: Account, error: UniquesError) -> None:
    account.fault, account.fault_is_usage = str(error), isinstance(error, UsageError)
    account.fault_line = error.line if isinstance(error, Undecodable) else None


def _shown(records: Block, which: np.ndarray) -> list[str]:
    return [record.decode(errors="backslashreplace") for record in records.shown(which)]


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
