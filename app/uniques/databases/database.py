"""What a kind of database must be able to do, and what all of them do alike."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing
from typing import Any, ClassVar, NamedTuple

import pyarrow as pa

from uniques.databases.address import Address
from uniques.errors import DataError
from uniques.values.objects import spelt_objects
from uniques.values.typed import spelt

# Of Spark's decimals.
MAX_DIGITS = 38
_FIRST_BATCH_ROWS, _BATCH_ROWS, _BATCH_BYTES = 64, 32_768, 8 << 20
_VALUES_PER_STATEMENT = 500


class Selected(NamedTuple):
    """How one of a table's columns is read."""

    name: str
    sql: str
    type: pa.DataType


class Database(ABC):
    """One connection, for the one table that its address names. What is not committed ends with it."""

    # The module that reaches it, by Python's database API.
    driver: ClassVar[str]
    # What stands around a name in its SQL, and in the place of a value.
    quote: ClassVar[str]
    marker: ClassVar[str]
    # The types of a new table's columns, by `kind_of`. A kind that is not here is written as text.
    types: ClassVar[Mapping[str, str]]

    def __init__(self, address: Address, may_write: bool) -> None:
        self.address = address
        self.table = ".".join(map(self.quoted, address.table))
        self.connection = self.connect(may_write)

    @abstractmethod
    def connect(self, may_write: bool) -> Any: ...

    @abstractmethod
    def place(self) -> str:
        """What tells the table from all others, however a URL spells it."""

    @abstractmethod
    def columns(self) -> dict[str, bool]:
        """By name, whether the database fills the column by itself. Empty if there is no such table."""

    @abstractmethod
    def declared_types(self) -> dict[str, str]:
        """By the column's name."""

    @abstractmethod
    def fitted(self, values: pa.Array, declared: str, zone: str | None) -> pa.Array:
        """What to send to a column of this type. Raises a Misfit for a value that the database would change."""

    @abstractmethod
    def selected(self) -> list[Selected]: ...

    @abstractmethod
    def size(self) -> int:
        """About how many bytes the table's rows take."""

    @abstractmethod
    def streaming_cursor(self) -> AbstractContextManager[Any]:
        """One that fetches rows only as they are asked for."""

    @abstractmethod
    def begin(self) -> None:
        """Wait for any other run that writes the table, even if it does not exist yet, and start the transaction."""

    def quoted(self, name: str) -> str:
        return self.quote + name.replace(self.quote, 2 * self.quote) + self.quote

    def listed(self, names: Iterable[str]) -> str:
        return ", ".join(map(self.quoted, names))

    def execute(self, sql: str, *values: object) -> list[Any]:
        with closing(self.connection.cursor()) as cursor:
            cursor.execute(sql, values) if values else cursor.execute(sql)
            return list(cursor.fetchall()) if cursor.description else []

    def has_rows(self) -> bool:
        return bool(self.execute(f"SELECT 1 FROM {self.table} LIMIT 1"))

    def batches(self, columns: Sequence[Selected]) -> Iterator[pa.RecordBatch]:
        """All rows, by one query, and so as they are at one moment."""
        columns = columns or [Selected("", "1", pa.int64())]
        with self.streaming_cursor() as cursor:
            cursor.execute(f"SELECT {', '.join(column.sql for column in columns)} FROM {self.table}")
            count = _FIRST_BATCH_ROWS
            while rows := cursor.fetchmany(count):
                arrays = [_array([row[index] for row in rows], column) for index, column in enumerate(columns)]
                yield (batch := pa.record_batch(arrays, [column.name for column in columns]))
                count = max(1, min(_BATCH_ROWS, len(rows) * _BATCH_BYTES // (batch.nbytes + 1)))

    def create(self, schema: pa.Schema) -> None:
        self.execute(f"CREATE TABLE {self.table} ({self.declared(schema)})")

    def declared(self, schema: pa.Schema) -> str:
        kinds = (self.types.get(kind_of(field.type), self.types["text"]).format(field.type) for field in schema)
        return ", ".join(f"{self.quoted(name)} {kind}" for name, kind in zip(schema.names, kinds, strict=True))

    def delete_all(self) -> None:
        self.execute(f"DELETE FROM {self.table}")

    def delete(self, column: str, values: Sequence[object]) -> None:
        start = self._beside_markers(f"DELETE FROM {self.table} WHERE {self.quoted(column)} IN")
        for first in range(0, len(values), _VALUES_PER_STATEMENT):
            some = values[first : first + _VALUES_PER_STATEMENT]
            self.execute(f"{start} ({', '.join([self.marker] * len(some))})", *some)

    def insert(self, names: Sequence[str], batches: Iterable[pa.RecordBatch]) -> None:
        start = self._beside_markers(f"INSERT INTO {self.table} ({self.listed(names)})")
        sql = f"{start} VALUES ({', '.join([self.marker] * len(names))})"
        with closing(self.connection.cursor()) as cursor:
            for batch in batches:
                columns = (self.sent(values).to_pylist() for values in batch.columns)
                cursor.executemany(sql, list(zip(*columns, strict=True)))

    def sent(self, values: pa.Array) -> pa.Array:
        """A decimal travels as its digits, with no trailing zeros."""
        kind = kind_of(values.type)
        is_plain = kind in self.types and kind != "decimal"
        return values if is_plain else spelt(values, "", lists_as_json=True).view(pa.string())

    def commit(self) -> None:
        self.execute("COMMIT")

    def close(self) -> None:
        self.connection.close()

    def _beside_markers(self, sql: str) -> str:
        """In a statement with values, a driver whose marker starts with % would take a name's % for one too."""
        return sql.replace("%", "%%") if self.marker.startswith("%") else sql


def kind_of(kind: pa.DataType) -> str:
    if pa.types.is_timestamp(kind):
        return "instant" if kind.tz else "timestamp"
    tests = {"text": pa.types.is_string, "integer": pa.types.is_integer, "float": pa.types.is_floating}
    tests |= {"decimal": pa.types.is_decimal, "boolean": pa.types.is_boolean, "date": pa.types.is_date}
    return next((name for name, holds in {**tests, "bytes": pa.types.is_binary}.items() if holds(kind)), "other")


def _array(values: list[Any], column: Selected) -> pa.Array:
    if column.type == pa.string():
        return spelt_objects(values)
    try:
        # Given the type of whole numbers, Arrow would cut off a fraction in silence. A cast refuses it.
        return pa.array(values, None if column.type == pa.int64() else column.type).cast(column.type)
    except pa.ArrowException as error:
        raise DataError(f"column {column.name!r} has a value that is no {column.type} ({error}).") from None
