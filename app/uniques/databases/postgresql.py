"""PostgreSQL, through psycopg."""

import zlib
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Any

import pyarrow as pa
from pyarrow import csv

from uniques.databases.database import MAX_DIGITS, Database, Selected
from uniques.databases.declared import held_as
from uniques.errors import UsageError
from uniques.values.fitting import fit

# The server cuts a longer name short, and says so only in a notice.
_MAX_NAME_BYTES = 63
_READ_AS = {"bool": pa.bool_(), "float4": pa.float32(), "float8": pa.float64(), "bytea": pa.binary()}
_READ_AS |= {"date": pa.date32(), "timestamp": pa.timestamp("us"), "timestamptz": pa.timestamp("us", "UTC")}
_READ_AS |= dict.fromkeys(("int2", "int4", "int8"), pa.int64())
_SESSION = "SET TimeZone = 'UTC'; SET DateStyle = 'ISO'; SET extra_float_digits = 3"


class PostgreSql(Database):
    driver = "psycopg"
    quote, marker = '"', "%s"
    types = {  # noqa: RUF012
        "text": "text",
        "integer": "bigint",
        "float": "double precision",
        "decimal": "numeric",
        "boolean": "boolean",
        "date": "date",
        "timestamp": "timestamp",
        "instant": "timestamptz",
        "bytes": "bytea",
    }

    def connect(self, may_write: bool) -> Any:
        import psycopg  # noqa: PLC0415 - an extra

        self._refuse_long(self.address.table)
        defaults = {"connect_timeout": "30", "application_name": "uniques", "dbname": self.address.database}
        settings: dict[str, Any] = {**defaults, **self.address.settings, "client_encoding": "utf8"}
        connection = psycopg.connect(autocommit=True, prepare_threshold=None, **settings)
        connection.execute(_SESSION)
        return connection

    def place(self) -> str:
        sql = "SELECT current_database(), to_regclass(%s)::oid, pg_postmaster_start_time()"
        database, number, start = self.execute(sql, self.table)[0]
        return f"{database}.{self.address.table[-1]} (table {number} of the server that started at {start})"

    def columns(self) -> dict[str, bool]:
        sql = """SELECT attname, atthasdef OR attidentity <> '' FROM pg_attribute
            WHERE attrelid = to_regclass(%s) AND attnum > 0 AND NOT attisdropped ORDER BY attnum"""
        return dict(self.execute(sql, self.table))

    def declared_types(self) -> dict[str, str]:
        # A domain holds what its base type does.
        sql = """SELECT attname, CASE typtype WHEN 'd' THEN format_type(typbasetype, typtypmod)
            ELSE format_type(atttypid, atttypmod) END
            FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid WHERE attrelid = to_regclass(%s)"""
        return dict(self.execute(sql, self.table))

    def fitted(self, values: pa.Array, declared: str, zone: str | None) -> pa.Array:
        kind = held_as(declared, has_zone="with time zone" in declared, places_of_seconds=6)
        return values if kind is None else fit(values, kind, zone)

    def selected(self) -> list[Selected]:
        return list(map(self._selected, self.connection.execute(f"SELECT * FROM {self.table} LIMIT 0").description))

    def size(self) -> int:
        """The planner's guess, which a view has too."""
        plan = self.execute(f"EXPLAIN (FORMAT JSON) SELECT * FROM {self.table}")[0][0][0]["Plan"]
        return int(plan["Plan Rows"] * plan["Plan Width"])

    def streaming_cursor(self) -> Any:
        self.execute("BEGIN READ ONLY")
        return closing(self.connection.cursor("uniques"))

    def begin(self) -> None:
        # At a stricter level, a run that has waited here would not see the rows of the one before it.
        self.execute("BEGIN ISOLATION LEVEL READ COMMITTED")
        self.execute("SELECT pg_advisory_xact_lock(%s)", zlib.crc32(f"uniques {self.address.table[-1]}".encode()))

    def create(self, schema: pa.Schema) -> None:
        self._refuse_long(schema.names)
        super().create(schema)

    def insert(self, names: Sequence[str], batches: Iterable[pa.RecordBatch]) -> None:
        """Arrow quotes every text, which is how COPY tells an empty one from NULL."""
        sql = f"COPY {self.table} ({self.listed(names)}) FROM STDIN (FORMAT csv)"
        with self.connection.cursor() as cursor, cursor.copy(sql) as copy:
            for batch in batches:
                text, sent = pa.BufferOutputStream(), pa.record_batch(list(map(self.sent, batch.columns)), names)
                csv.write_csv(sent, text, csv.WriteOptions(include_header=False))
                copy.write(text.getvalue().to_pybytes())

    def sent(self, values: pa.Array) -> pa.Array:
        if pa.types.is_binary(values.type):
            return pa.array([None if each is None else rf"\x{each.hex()}" for each in values.to_pylist()], pa.string())
        return super().sent(values)

    def _selected(self, column: Any) -> Selected:
        known, sql = self.connection.adapters.types.get(column.type_code), self.quoted(column.name)
        if known and known.array_oid == column.type_code:
            return Selected(column.name, f"to_json({sql})::text", pa.string())
        if known and known.name == "numeric":
            sql = f"nullif({sql}, 'NaN')"
            return Selected(column.name, sql, self._decimal_type(column, sql))
        if known and known.name in _READ_AS:
            return Selected(column.name, sql, _READ_AS[known.name])
        return Selected(column.name, f"{sql}::text", pa.string())

    def _decimal_type(self, column: Any, sql: str) -> pa.DataType:
        """The declared one, or else one that holds all the values. Text, if Spark has no such."""
        digits, places = column.precision, column.scale
        if not (digits and 0 <= places <= digits <= MAX_DIGITS):
            asked = f"coalesce(length(trunc(max(abs({sql})))::text), 1), coalesce(max(scale({sql})), 0)"
            whole, places = self.execute(f"SELECT {asked} FROM {self.table}")[0]
            digits = whole + places
        return pa.decimal128(digits, places) if digits <= MAX_DIGITS else pa.string()

    def _refuse_long(self, names: Iterable[str]) -> None:
        for name in names:
            if len(name.encode()) > _MAX_NAME_BYTES:
                limit = f"PostgreSQL's limit of {_MAX_NAME_BYTES} bytes"
                raise UsageError(f"{self.address.shown}: the name {name!r} is over {limit}. Choose a shorter one.")
