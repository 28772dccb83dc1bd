"""The rows of a table's data file that still count."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.read.tables.columns import Column
from uniques.read.tables.deletes import EqualityDeletes, PositionDeletes, Vector, is_among
from uniques.read.tables.stored import StoredFile
from uniques.values.arrays import Ints
from uniques.values.batches import gathered

if TYPE_CHECKING:
    from uniques.formats.parquet import ParquetReader

_BATCH_ROWS, _BATCH_BYTES = 32_768, 16 << 20
# Each comparison hashes all the deleted keys again, so it takes up to this many rows at a time.
_MAX_COMPARED_ROWS, _MAX_COMPARED_BYTES = 1 << 20, 64 << 20
_HELD_DELETES = 16
Load = Callable[[PositionDeletes | EqualityDeletes], Any]


@dataclass(frozen=True)
class Piece:
    """A data file with its deletes, or the rows that start in `start:end` of its bytes."""

    file: StoredFile
    vector: Vector | None = None
    by_position: Sequence[PositionDeletes] = ()
    by_equality: Sequence[EqualityDeletes] = ()
    # For those two: the file's path as the table spells it, and the number of the commit that added it.
    listed_path: str = ""
    sequence: int = 0
    start: int = 0
    end: int | None = None

    @property
    def is_cuttable(self) -> bool:
        """Only Parquet tells the number of a row in the middle of a file."""
        return self.file.format == "parquet" or not (self.vector or self.by_position)

    def part(self, start: int, end: int | None) -> "Piece":
        return replace(self, start=start, end=end)

    def batches(self, columns: Sequence[Column], load: Load) -> Iterator[pa.RecordBatch]:
        """The columns are numbered from 0. One more follows them, so that even a batch of none has a length."""
        compared = [(each, keys) for each in self.by_equality if (keys := self._later(load(each)))]
        batches = self._undeleted([*columns, *(column for each, _ in compared for column in each.columns)], load)
        if not compared:
            yield from batches
            return
        at_once = min(_MAX_COMPARED_ROWS, max(len(keys[0]) for _, keys in compared))
        for batch in gathered(batches, at_once, _MAX_COMPARED_BYTES):
            values, is_deleted = iter(batch.columns[len(columns) :]), np.zeros(len(batch), bool)
            for each, keys in compared:
                is_deleted |= is_among(each.keys([next(values) for _ in each.columns]), keys)
            yield _batch(len(batch), batch.columns[: len(columns)]).filter(pa.array(~is_deleted))

    def _undeleted(self, columns: Sequence[Column], load: Load) -> Iterator[pa.RecordBatch]:
        deleted = self._deleted_rows(load)
        with self.file.reader() as reader:
            first = cast("ParquetReader", reader).rows_before(self.start) if self.start and len(deleted) else 0
            for count, values in self.file.columns(reader, columns, self.start, self.end):
                batch = _batch(count, values)
                if len(gone := deleted[slice(*np.searchsorted(deleted, [first, first + count]))]):
                    is_kept = np.ones(count, bool)
                    is_kept[gone - first] = False
                    batch = batch.filter(pa.array(is_kept))
                first += count
                yield batch

    def _deleted_rows(self, load: Load) -> Ints:
        """In order. A vector holds all of its file's earlier position deletes."""
        if self.vector:
            return self.vector.positions()
        listed = (found for each in self.by_position for found in load(each).get(self.listed_path, ()))
        rows = [rows for sequence, rows in listed if sequence >= self.sequence]
        return np.sort(np.concatenate(rows)) if rows else np.zeros(0, np.int64)

    def _later(self, keys: pa.Table | None) -> list[pa.ChunkedArray]:
        """The parts of the keys that were deleted after this file was added, if there are any."""
        later = keys and keys.filter(pc.greater(keys.columns[-1], self.sequence))
        return later.columns[:-1] if later else []


def read_pieces(pieces: Iterable[Piece], columns: Sequence[Column]) -> Iterator[pa.RecordBatch]:
    """As `Piece.batches`. Pieces that share files of deletes read them once, and tiny ones share a batch."""
    load: Load = lru_cache(_HELD_DELETES)(lambda deletes: deletes.load())
    return gathered(
        (batch for piece in pieces for batch in piece.batches(columns, load)), _BATCH_ROWS // 2, _BATCH_BYTES
    )


def _batch(count: int, values: Sequence[pa.Array]) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays([*values, pa.nulls(count)], list(map(str, range(len(values) + 1))))
