"""Folds equal rows together inside a task, in bounded memory, so that fewer cross to the JVM."""

from collections.abc import Iterator

import pyarrow as pa

from uniques.scan.extract import WEIGHT

_FIRST_FOLD_BYTES = 4 << 20
_MAX_BYTES = 96 << 20


class Reducer:
    """Rows come out with WEIGHT summed. The same row may come out more than once: Spark has the last word."""

    def __init__(self, folds: bool) -> None:
        self.folds, self.limit = folds, _FIRST_FOLD_BYTES
        self.waiting: list[pa.Table] = []
        self.size = 0

    def add(self, rows: pa.Table) -> Iterator[pa.Table]:
        self.waiting.append(rows)
        self.size += rows.get_total_buffer_size()
        if self.size < self.limit:
            return
        for folded in self.drain():
            size = folded.get_total_buffer_size()
            # Few distinct rows are cheap to fold again and again, while they are in the cache. Many are not.
            if self.folds and size < _MAX_BYTES // 4:
                self.waiting, self.size = [folded], size
                self.limit = min(_MAX_BYTES, max(self.limit, 24 * size))
            else:
                yield folded

    def drain(self) -> Iterator[pa.Table]:
        if not self.waiting:
            return
        rows, self.waiting, self.size = pa.concat_tables(self.waiting), [], 0
        if self.folds:
            keys = [name for name in rows.column_names if name != WEIGHT]
            sums = rows.group_by(keys, use_threads=False).aggregate([(WEIGHT, "sum")])
            rows = sums.select([*keys, f"{WEIGHT}_sum"]).rename_columns([*keys, WEIGHT])
        yield rows
