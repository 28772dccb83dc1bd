"""Folds equal rows together inside a task, in bounded memory, wherever that saves more than it costs."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.values.arrays import Bytes, content, content_starts, from_flags, lengths
from uniques.values.rules import WEIGHT

_BATCH_BYTES = 2 << 20
_TRIED_ROWS = 8192
_MAX_BYTES = 256 << 20
_BUCKET_BITS = 6
# Folding a row costs about a third of what the engine would spend on it.
_WORTHWHILE_SHARE = 0.7
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(8)], np.uint64)


class Reducer:
    """Rows come out with WEIGHT summed. The same row may come out more than once: the engine has the last word.

    A batch is folded if its first rows repeat. With `widely`, batches are also held, to fold rows that lie far apart.
    """

    def __init__(self, folds: bool, widely: bool = True) -> None:
        self.folds, self.widely = folds, folds and widely
        self.batches_shrink = folds
        self.batch, self.held = _Pile(), _Pile()

    def add(self, rows: pa.Table) -> Iterator[pa.Table]:
        self.batch.add(rows)
        if self.batch.size >= _BATCH_BYTES:
            yield from self._pass_on()
        if self.held.size > _MAX_BYTES:
            yield from self._release()

    def drain(self) -> Iterator[pa.Table]:
        if self.batch.tables:
            yield from self._pass_on()
        if self.held.tables:
            yield from self._release()

    def _pass_on(self) -> Iterator[pa.Table]:
        rows = self.batch.take().combine_chunks()
        if self.batches_shrink:
            tried = rows.slice(0, _TRIED_ROWS)
            self.batches_shrink = 2 * len(folded(tried)) <= len(tried) or len(tried) < _TRIED_ROWS
            rows = folded(rows) if self.batches_shrink else rows
        if not self.widely:
            yield rows
        elif len(rows):
            self.held.add(rows)

    def _release(self) -> Iterator[pa.Table]:
        """A hash table that outgrows the processor's cache is several times slower, so rows are folded by bucket.

        Equal rows share a bucket, so one bucket shows how much all would shrink.
        """
        batches = self.held.take().to_batches()
        buckets = [_buckets(batch) for batch in batches]
        tried = [batch.filter(from_flags(codes == 0)) for batch, codes in zip(batches, buckets, strict=True)]
        sample = pa.Table.from_batches(tried)
        if len(sample) >= _TRIED_ROWS and len(folded(sample)) > _WORTHWHILE_SHARE * len(sample):
            self.widely = False
            yield from (pa.Table.from_batches([batch]) for batch in batches)
            return
        piles: list[list[pa.RecordBatch]] = [[] for _ in range(1 << _BUCKET_BITS)]
        while batches:
            codes = buckets.pop()
            rows, start = batches.pop().take(np.argsort(codes, kind="stable")), 0
            for pile, count in zip(piles, np.bincount(codes).tolist(), strict=False):
                pile.extend([rows.slice(start, count)] if count else [])
                start += count
        yield from (folded(pa.Table.from_batches(pile)) for pile in piles if pile)


class _Pile:
    def __init__(self) -> None:
        self.tables: list[pa.Table] = []
        self.size = 0

    def add(self, rows: pa.Table) -> None:
        self.tables.append(rows)
        self.size += rows.get_total_buffer_size()

    def take(self) -> pa.Table:
        rows, self.tables, self.size = pa.concat_tables(self.tables), [], 0
        return rows


def folded(rows: pa.Table) -> pa.Table:
    keys = [name for name in rows.column_names if name != WEIGHT]
    if not keys:
        return pa.table({WEIGHT: [pc.sum(rows[WEIGHT]).as_py() or 0]})
    sums = rows.combine_chunks().group_by(keys, use_threads=False).aggregate([(WEIGHT, "sum")])
    return sums.select([*keys, f"{WEIGHT}_sum"]).rename_columns([*keys, WEIGHT])


def _buckets(rows: pa.RecordBatch) -> Bytes:
    """A rough hash of each row. It only decides which rows are compared with each other, never that two are equal."""
    mixed = np.zeros(len(rows), np.uint64)
    for name, column in zip(rows.schema.names, rows.columns, strict=True):
        if name != WEIGHT and column.type in (pa.int64(), pa.timestamp("us")):
            mixed = (mixed + column.view(pa.int64()).fill_null(0).to_numpy().view(np.uint64)) * _MIXER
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
