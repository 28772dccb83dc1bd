"""Folds equal rows together inside a task, in bounded memory, so that fewer cross to the JVM."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.values.arrays import Bytes, content, content_starts, lengths
from uniques.values.rules import WEIGHT

_BATCH_BYTES = 4 << 20
_MAX_BYTES = 256 << 20
_MAX_BUCKET_BYTES = 32 << 20
_BUCKET_BITS = 6
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(8)], np.uint64)


class Reducer:
    """Rows come out with WEIGHT summed. The same row may come out more than once: Spark has the last word.

    A hash table that outgrows the processor's cache is several times slower. So rows with few distinct values are
    folded batch by batch, and the others are first dealt into buckets, each of which is folded on its own.
    """

    def __init__(self, folds: bool, deals: bool = True) -> None:
        """Without `deals`, rows are folded only for as long as that shrinks each batch."""
        self.folds, self.deals, self.batches_shrink = folds, deals, True
        self.batch = _Pile()
        self.buckets = [_Pile() for _ in range(1 << _BUCKET_BITS)]

    def add(self, rows: pa.Table) -> Iterator[pa.Table]:
        self.batch.add(rows, rows.get_total_buffer_size())
        if self.batch.size < _BATCH_BYTES:
            return
        if not (self.folds and (self.deals or self.batches_shrink)):
            yield self.batch.take()
            return
        self._deal()
        if (
            sum(pile.size for pile in self.buckets) > _MAX_BYTES
            or max(p.size for p in self.buckets) > _MAX_BUCKET_BYTES
        ):
            yield from self.drain()

    def drain(self) -> Iterator[pa.Table]:
        if self.batch.tables and any(pile.tables for pile in self.buckets):
            self._deal()
        for pile in (self.batch, *self.buckets):
            if pile.tables:
                yield folded(pile.take()) if self.folds else pile.take()

    def _deal(self) -> None:
        rows = self.batch.take()
        if self.batches_shrink:
            before, rows = len(rows), folded(rows)
            self.batches_shrink = 2 * len(rows) < before
        if not len(rows):
            return
        rows = rows.combine_chunks()
        buckets = _buckets(rows)
        rows = rows.take(np.argsort(buckets, kind="stable"))
        start, size = 0, rows.get_total_buffer_size()
        for pile, count in zip(self.buckets, np.bincount(buckets).tolist(), strict=False):
            if count:
                pile.add(rows.slice(start, count), size * count // len(rows))
                start += count


class _Pile:
    def __init__(self) -> None:
        self.tables: list[pa.Table] = []
        self.size = 0

    def add(self, rows: pa.Table, size: int) -> None:
        self.tables.append(rows)
        self.size += size

    def take(self) -> pa.Table:
        rows, self.tables, self.size = pa.concat_tables(self.tables), [], 0
        return rows


def folded(rows: pa.Table) -> pa.Table:
    keys = [name for name in rows.column_names if name != WEIGHT]
    if not keys:
        return pa.table({WEIGHT: [pc.sum(rows[WEIGHT]).as_py() or 0]})
    sums = rows.combine_chunks().group_by(keys, use_threads=False).aggregate([(WEIGHT, "sum")])
    return sums.select([*keys, f"{WEIGHT}_sum"]).rename_columns([*keys, WEIGHT])


def _buckets(rows: pa.Table) -> Bytes:
    """A rough hash of each row. It only decides which rows are compared with each other, never that two are equal."""
    mixed = np.zeros(len(rows), np.uint64)
    for name in rows.column_names:
        column = rows[name].chunk(0)
        if name != WEIGHT and pa.types.is_int64(column.type):
            mixed = (mixed + column.fill_null(0).to_numpy().view(np.uint64)) * _MIXER
        elif pa.types.is_string(column.type):
            data, starts, sizes = content(column), content_starts(column), lengths(column)
            padded = np.concatenate((data, np.zeros(8, np.uint8)))
            words = np.ndarray(len(data) + 1, "<u8", padded, strides=(1,))
            own_bytes = _FIRST_BYTES.take(sizes, mode="clip")
            tail = np.maximum(sizes - 7, 0)
            for place in (starts + tail // 2, starts + tail):
                mixed = (mixed + (words[place] & own_bytes)) * _MIXER
    found: Bytes = (mixed >> np.uint64(64 - _BUCKET_BITS)).astype(np.uint8)
    return found
