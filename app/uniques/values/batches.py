"""Joins small batches of rows."""

from collections.abc import Iterable, Iterator

import pyarrow as pa


def gathered(batches: Iterable[pa.RecordBatch], rows: int, size: int) -> Iterator[pa.RecordBatch]:
    """Joins batches until they have so many rows or bytes."""
    held: list[pa.RecordBatch] = []
    held_rows = held_size = 0
    for batch in filter(len, batches):
        held.append(batch)
        held_rows, held_size = held_rows + len(batch), held_size + batch.get_total_buffer_size()
        if held_rows >= rows or held_size >= size:
            yield from _joined(held)
            held, held_rows, held_size = [], 0, 0
    yield from _joined(held)


def _joined(batches: list[pa.RecordBatch]) -> list[pa.RecordBatch]:
    return pa.Table.from_batches(batches).combine_chunks().to_batches() if batches[1:] else batches
