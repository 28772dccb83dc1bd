"""The three ways in which a table says that rows of a file no longer count."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from uniques.errors import DataError
from uniques.read.tables.columns import Column
from uniques.read.tables.stored import StoredFile, opened
from uniques.values.arrays import Flags, Ints

_VECTOR_SIGNATURE = bytes.fromhex("d1d33964")
# The columns of a file of position deletes have these ids in every Iceberg table.
_PATH = Column("file_path", pa.string(), id=2147483546, stored_names=("file_path",))
_POSITION = Column("pos", pa.int64(), id=2147483545, stored_names=("pos",))


@dataclass(frozen=True)
class Vector:
    """A deletion vector: a Roaring bitmap of row numbers. Delta and Iceberg store it alike."""

    # The bytes themselves, or the file that has them at `offset`, between their length and their checksum.
    place: bytes | str
    offset: int = 0

    def positions(self) -> Ints:
        if isinstance(self.place, bytes):
            return _bitmap(self.place)
        with opened(self.place) as stream:
            stream.seek(self.offset)
            data = stream.read(int.from_bytes(stream.read(4), "big"))
            if stream.read(4) != zlib.crc32(data).to_bytes(4, "big"):
                raise DataError("a deletion vector does not match its checksum.")
            return _bitmap(data)


def _bitmap(data: bytes) -> Ints:
    from pyroaring import BitMap64  # noqa: PLC0415 - executors need it only for such tables

    try:
        if not data.startswith(_VECTOR_SIGNATURE):
            raise ValueError("it has an unknown signature")
        return np.array(BitMap64.deserialize(data[len(_VECTOR_SIGNATURE) :]).to_array(), np.int64)
    except (ValueError, IndexError) as error:
        raise DataError(f"a deletion vector cannot be read ({error}).") from error


@dataclass(frozen=True)
class DeleteFile:
    file: StoredFile
    # Iceberg numbers its commits. A delete holds for no row that was added after it.
    sequence: int


@dataclass(frozen=True, eq=False)
class PositionDeletes:
    """Iceberg's files of paths and row numbers. The data files of a partition share them."""

    files: Sequence[DeleteFile]

    def load(self) -> dict[str, list[tuple[int, Ints]]]:
        """By the path of a data file: row numbers, with the sequence number of their delete."""
        found = defaultdict(list)
        for delete in self.files:
            for values in _values(delete.file, [_PATH, _POSITION]):
                lists = pa.table(values, ["path", "row"]).group_by("path").aggregate([("row", "list")])
                for path, rows in zip(lists["path"].to_pylist(), lists["row_list"], strict=True):
                    found[path].append((delete.sequence, rows.values.to_numpy()))
        return dict(found)


@dataclass(frozen=True, eq=False)
class EqualityDeletes:
    """Iceberg's files of keys, as Flink writes them. Every earlier row with such a key is deleted."""

    files: Sequence[DeleteFile]
    # Each part of the key is one of the table's columns, or the field at this path in it.
    columns: Sequence[Column]
    paths: Sequence[Sequence[str]]

    def keys(self, values: Sequence[pa.Array]) -> list[pa.Array]:
        """From the values of `columns`."""
        return [pc.struct_field(each, path) if path else each for each, path in zip(values, self.paths, strict=True)]

    def load(self) -> pa.Table | None:
        """The parts of each key, and then the sequence number of its delete."""
        names = list(map(str, range(len(self.columns) + 1)))
        tables = [
            pa.table([*self.keys(values), np.full(len(values[0]), delete.sequence)], names)
            for delete in self.files
            for values in _values(delete.file, self.columns)
        ]
        return pa.concat_tables(tables).combine_chunks() if tables else None


def is_among(rows: Sequence[pa.Array], keys: Sequence[pa.ChunkedArray]) -> Flags:
    """Which rows equal a key in all their parts. Unlike in a join, a null equals a null."""
    count = len(keys[0])
    numbers = np.zeros(count + len(rows[0]), np.int64)
    for mine, theirs in zip(rows, keys, strict=True):
        part = _numbered(pa.concat_arrays([*theirs.chunks, mine]))
        numbers = _numbered(pa.array(numbers * len(numbers) + part)) if numbers.any() else part
    return np.isin(numbers[count:], numbers[:count])


def _numbered(values: pa.Array) -> Ints:
    """Equal values get the same number."""
    return np.asarray(pc.dictionary_encode(values, null_encoding="encode").indices, np.int64)


def _values(file: StoredFile, columns: Sequence[Column]) -> Iterator[list[pa.Array]]:
    with file.reader() as reader:
        yield from (values for _, values in file.columns(reader, columns))
