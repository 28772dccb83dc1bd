"""The work of one Spark task, on any source: yields its kept rows, its rejects and its accounts together.

Accounts travel as rows beside the data, not in accumulators, so a retried task replaces its own and adds nothing.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from uniques.errors import DataError
from uniques.formats.opening import Opened
from uniques.formats.records import FIRST_REJECTED, Block, Reason
from uniques.formats.typed import TypedBlock
from uniques.formats.whole import carried, is_part_of, times_as_text, with_nanoseconds
from uniques.plan.rules import Rules
from uniques.plan.wanted import CELL, ORIGIN, PLACE, RECORD, VALUE, Wanted
from uniques.read.account import Account, Undecodable
from uniques.read.carriable import carriable, refuse_finer_durations
from uniques.read.label import field_types, label
from uniques.read.reduce import Reducer
from uniques.read.sieve import Sieve
from uniques.values.arrays import Flags, from_flags, from_numbers
from uniques.values.rules import WEIGHT
from uniques.values.times import Times

# The kinds of table that a task gives. DOUBTED are the fields of the records that a bad value has rejected.
ROWS, REJECTS, DOUBTED, ACCOUNTS = "rows", "rejects", "doubted", "accounts"
MAX_SAMPLES = 5
_REJECT = pa.schema(
    {"split": pa.int64(), "order": pa.int64(), "line": pa.int64(), "reason": pa.string(), RECORD: pa.string()}
)
_ORIGIN = pa.struct([field for field in _REJECT if field.name != "reason"])
PLACES_PER_SPLIT = 1 << 40
SAMPLE_CHARACTERS = 120
# Each table with its kind.
Tables = Iterator[tuple[str, pa.Table]]


@dataclass(frozen=True)
class Task:
    wanted: Wanted
    rules: Rules
    with_doubted: bool = False
    sieve: Sieve | None = None
    # Also fold equal rows that lie far apart. That pays only if the rows must then cross to another process.
    folds_widely: bool = False
    # The columns of a whole record whose times have nanoseconds, which Spark can carry only as text.
    exact_times: frozenset[str] = frozenset()
    # The source fills in the rest: the type of a whole record, and of the columns that are the same for a whole file.
    record_type: pa.DataType = pa.string()  # noqa: RUF009 - types are immutable
    constants: Mapping[str, pa.DataType] = field(default_factory=dict)

    @cached_property
    def row_schema(self) -> pa.Schema:
        wanted = self.wanted
        if wanted.as_cells:
            return pa.schema({CELL: pa.int64(), VALUE: pa.string(), WEIGHT: pa.int64()})
        asked = {RECORD: wanted.with_record, PLACE: wanted.with_place, ORIGIN: wanted.with_origin}
        record = carriable(times_as_text(self.record_type, self.exact_times))
        added = {RECORD: record, PLACE: pa.int64(), ORIGIN: _ORIGIN}
        columns = field_types(wanted) | {name: kind for name, kind in added.items() if asked[name]}
        return pa.schema({**columns, **self.constants, WEIGHT: pa.int64()})

    @property
    def folds(self) -> bool:
        return not (self.wanted.with_place or self.wanted.with_origin)

    @property
    def schemas(self) -> dict[str, pa.Schema]:
        """By kind of table, but for the accounts."""
        return {ROWS: self.row_schema, REJECTS: _REJECT} | ({DOUBTED: self.row_schema} if self.with_doubted else {})

    def finished(self, tables: Tables, accounts: list[Account]) -> Tables:
        """The tables with their rows folded, and then the accounts, which reading the tables fills."""
        reducer = Reducer(self.folds, self.folds_widely and self.wanted.may_repeat)
        sizes: list[tuple[int, int]] = []

        def kept(folded: Iterator[pa.Table]) -> Tables:
            for rows in folded:
                sizes.append((len(rows), rows.nbytes))
                yield ROWS, rows

        for kind, table in tables:
            yield from kept(reducer.add(table)) if kind == ROWS else [(kind, table)]
        yield from kept(reducer.drain())
        if accounts:
            accounts[-1].rows, accounts[-1].bytes = sum(rows for rows, _ in sizes), sum(size for _, size in sizes)
            yield ACCOUNTS, pa.table({ACCOUNTS: [json.dumps(accounts, default=vars)]})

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
                place += len(records.reasons) * records.stands_for
            account.lines += records.line_count()
        account.ended_at_boundary = opened.ended_at_boundary

    def _enter_block(self, records: Block, account: Account, place: int, constants: Mapping[str, Any]) -> Tables:
        fields, times = label(records, self.wanted, self.rules, account.path, account.evidence)
        if self.sieve:
            records.mark(self.sieve.outside(fields), Reason.FILTERED)
        reasons, count = records.reasons, len(records.reasons)
        kept = reasons == Reason.KEPT
        all_kept = bool(kept.all())
        for reason, found in enumerate([count] if all_kept else np.bincount(reasons).tolist()):
            if found:
                name = Reason(reason).name.lower()
                account.counts[name] = account.counts.get(name, 0) + found * records.stands_for
        if not all_kept and (reasons >= FIRST_REJECTED).any():
            yield from self._rejects(records, account)
        if times and (timed := kept & times.valid).any():
            _widen_span(account, times, timed)
        if self.wanted.as_cells:
            yield ROWS, self._cells(list(fields.values()), kept)
            return
        if self.wanted.with_record:
            fields[RECORD] = self._whole(records, fields[RECORD], account)
        if self.wanted.with_place:
            fields[PLACE] = np.arange(place, place + count)
        if self.wanted.with_origin:
            fields[ORIGIN] = self._origins(records, account)
        fields |= {name: pa.repeat(pa.scalar(constants[name], kind), count) for name, kind in self.constants.items()}
        fields[WEIGHT] = from_numbers(np.ones(count, np.int64))
        rows = pa.RecordBatch.from_arrays([fields[name] for name in self.row_schema.names], schema=self.row_schema)
        yield ROWS, pa.Table.from_batches([rows if all_kept else rows.filter(from_flags(kept))])
        if self.with_doubted and not all_kept and (bad := np.isin(reasons, (Reason.BAD_VALUE, Reason.BAD_TIME))).any():
            yield DOUBTED, pa.Table.from_batches([rows.filter(from_flags(bad))])

    def _cells(self, columns: list[pa.Array], kept: Flags) -> pa.Table:
        numbers = np.repeat(np.arange(len(columns)), len(kept))
        cells = pa.table([numbers, pa.concat_arrays(columns), np.ones_like(numbers)], self.row_schema)
        return cells.filter(from_flags(np.tile(kept, len(columns))))

    def _whole(self, records: Block, whole: pa.Array, account: Account) -> pa.Array:
        if not is_part_of(whole.type, self.record_type):
            raise DataError("its format or columns differ from the other files'. De-duplicate each kind on its own.")
        if not isinstance(records, TypedBlock):
            return whole
        account.nanosecond_columns = sorted({*account.nanosecond_columns, *with_nanoseconds(records.batch)})
        refuse_finer_durations(records.batch)
        kind = self.row_schema.field(RECORD).type
        return whole if whole.type == kind else carried(records.batch, kind)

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


def _shown(records: Block, which: np.ndarray) -> list[str]:
    return [record.decode(errors="backslashreplace") for record in records.shown(which)]


def _widen_span(account: Account, times: Times, which: np.ndarray) -> None:
    ends = [*account.span, int(times.instant[which].min()), int(times.instant[which].max())]
    account.span = [min(ends), max(ends)]
    account.has_clock |= bool(times.has_clock[which].any())
