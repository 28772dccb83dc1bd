"""A table of a SQL database as a source. One task streams it, by one query."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import pyarrow as pa

from uniques.databases.address import Address
from uniques.databases.database import Selected
from uniques.databases.registry import connected
from uniques.engines.engine import Engine
from uniques.errors import DataError
from uniques.read.typed_rows import Part, TypedRows


@dataclass(frozen=True)
class DatabaseSource(TypedRows):
    address: Address
    # See `Database.place`.
    place: str
    bytes: int

    @classmethod
    def at(cls, url: str) -> "DatabaseSource":
        with connected(address := Address.of(url)) as database:
            if not database.columns():
                raise DataError(f"{address.shown}: the database has no such table or view. Check its letter case too.")
            return cls(address, database.place(), database.size())

    @property
    def name(self) -> str:
        return self.address.shown

    @property
    def size(self) -> int:
        return self.bytes

    @property
    def schema(self) -> pa.Schema:
        return pa.schema([(column.name, column.type) for column in self._columns])

    def parts(self, engine: Engine, names: Sequence[str]) -> Sequence[Part]:
        return [partial(_batches, self.address, [column for column in self._columns if column.name in names])]

    @cached_property
    def _columns(self) -> list[Selected]:
        with connected(self.address) as database:
            return database.selected()


def _batches(address: Address, columns: Sequence[Selected]) -> Iterator[pa.RecordBatch]:
    try:
        with connected(address) as database:
            yield from database.batches(columns)
    except DataError as error:
        # A task's fault gets the input's name in front.
        raise error.saying(str(error).removeprefix(f"{address.shown}: ")) from None
