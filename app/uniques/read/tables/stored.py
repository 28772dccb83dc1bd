"""One of a table's files, of data or of deletes, read with the same readers as loose files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import IO

import pyarrow as pa

from uniques.errors import DataError
from uniques.formats.reading import Reading
from uniques.formats.registry import FORMATS
from uniques.formats.typed import TypedReader
from uniques.read.tables.columns import Column, Constants, absent, conformed, is_numbered, stored_at


@dataclass(frozen=True)
class StoredFile:
    path: str
    # "parquet", "orc" or "avro".
    format: str
    size: int
    constants: Constants = field(default_factory=dict)
    # False if nothing but their numbers can tell which of its columns is which.
    has_names: bool = True

    @contextmanager
    def reader(self) -> Iterator[TypedReader]:
        with opened(self.path) as stream:
            reader = FORMATS[self.format].open(stream, Reading(), ())
            if not (self.has_names or is_numbered(reader.declared)):
                raise DataError("its columns have no field ids, and the table has no schema.name-mapping.default.")
            yield reader

    def columns(
        self, reader: TypedReader, columns: Sequence[Column], start: int = 0, end: int | None = None
    ) -> Iterator[tuple[int, list[pa.Array]]]:
        """Batch by batch, the number of rows and their values. The range is one of the file's bytes."""
        declared = list(reader.declared)
        places = (stored_at(column, declared, self.constants) for column in columns)
        fields = [None if at is None else declared[at] for at in places]
        for batch in reader.batches(start, end, list(dict.fromkeys(each.name for each in fields if each))):
            values = [
                conformed(batch[each.name], each, column, self.constants)
                if each
                else absent(column, len(batch), self.constants)
                for column, each in zip(columns, fields, strict=True)
            ]
            yield len(batch), values


@contextmanager
def opened(path: str) -> Iterator[IO[bytes]]:
    """Any fault inside is raised with the file's path in front."""
    try:
        with open(path, "rb") as stream:
            yield stream
    except FileNotFoundError:
        raise DataError(
            f"its file {path} is missing. It was removed, as by a vacuum, or this machine does not share its folder."
        ) from None
    except (DataError, OSError, pa.ArrowException) as error:
        raise DataError(f"its file {path}: {error}") from error
