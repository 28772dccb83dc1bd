"""MySQL and MariaDB, through PyMySQL."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256
from typing import Any

import pyarrow as pa

from uniques.databases.database import MAX_DIGITS, Database, Selected, kind_of
from uniques.databases.declared import held_as
from uniques.errors import DataError, UsageError
from uniques.values.fitting import fit

_PARAMETERS = "host port user password unix_socket ssl_ca ssl_cert ssl_key ssl_verify_identity charset".split()
# In a lax mode, the server would cut a value to fit its column.
_SESSION = "SET time_zone = '+00:00', sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', net_write_timeout = 3600"
_SECONDS_TO_WAIT = 24 * 3600
_MAX_PLACES = 30
# The date 0000-00-00 stands for a missing one.
_TIME = "IF({0} = 0, NULL, {0})"
_READ_AS = {
    **dict.fromkeys(("tinyint", "smallint", "mediumint", "int", "bigint", "year"), ("{0}", pa.int64())),
    **dict.fromkeys(("tinyblob", "blob", "mediumblob", "longblob", "binary", "varbinary"), ("{0}", pa.binary())),
    "bit": ("{0} + 0", pa.uint64()),
    # The server would send only six digits of a FLOAT.
    "float": ("{0} + 0e0", pa.float32()),
    "double": ("{0}", pa.float64()),
    "date": (_TIME, pa.date32()),
    "datetime": (_TIME, pa.timestamp("us")),
    "timestamp": (_TIME, pa.timestamp("us", "UTC")),
}


class MySql(Database):
    driver = "pymysql"
    quote, marker = "`", "%s"
    types = {  # noqa: RUF012
        "text": "LONGTEXT",
        "integer": "BIGINT",
        "float": "DOUBLE",
        "decimal": "DECIMAL({0.precision}, {0.scale})",
        "boolean": "BOOLEAN",
        "date": "DATE",
        "timestamp": "DATETIME(6)",
        "instant": "DATETIME(6)",
        "bytes": "LONGBLOB",
    }
    # While `table` is a draft: the name that the commit gives it.
    _final_name = ""

    def connect(self, may_write: bool) -> Any:
        import pymysql  # noqa: PLC0415 - an extra

        given: dict[str, Any] = {"password": os.environ.get("MYSQL_PWD", ""), **self.address.settings}
        if unknown := given.keys() - _PARAMETERS:
            raise UsageError(f"{self.address.shown}: no parameter {min(unknown)}. There are: {' '.join(_PARAMETERS)}.")
        given |= {"port": int(given.get("port", 3306)), "password": given["password"].encode(), "charset": "utf8mb4"}
        if "ssl_ca" in given:
            given["ssl_verify_cert"] = True
        if "ssl_verify_identity" in given:
            given["ssl_verify_identity"] = given["ssl_verify_identity"].lower() not in ("false", "0")
        return pymysql.connect(database=self.address.database, autocommit=True, init_command=_SESSION, **given)

    def place(self) -> str:
        host, port = self.execute("SELECT @@hostname, @@port")[0]
        return f"{'.'.join(self._names).lower()} on {host}:{port}"

    def columns(self) -> dict[str, bool]:
        # MariaDB gives the default of a column that has none as the word NULL.
        is_filled = "coalesce(column_default, 'NULL') <> 'NULL' OR extra <> ''"
        return {name: bool(found) for name, found in self._about("columns", f"column_name, {is_filled}")}

    def declared_types(self) -> dict[str, str]:
        return dict(self._about("columns", "column_name, column_type"))

    def fitted(self, values: pa.Array, declared: str, zone: str | None) -> pa.Array:
        # An instant is in UTC in any column, as it is in the DATETIME of a table that we make.
        has_zone = declared.startswith("timestamp") or kind_of(values.type) == "instant"
        kind = held_as(declared, has_zone, places_of_seconds=0)
        return values if kind is None else fit(values, kind, zone)

    def selected(self) -> list[Selected]:
        asked = "column_name, data_type, column_type, numeric_precision, numeric_scale, character_octet_length"
        return [self._selected(*column) for column in self._about("columns", asked, "ORDER BY ordinal_position")]

    def size(self) -> int:
        return sum(size or 0 for (size,) in self._about("tables", "data_length"))

    @contextmanager
    def streaming_cursor(self) -> Iterator[Any]:
        from pymysql.cursors import SSCursor  # noqa: PLC0415 - an extra

        with self.connection.cursor(SSCursor) as cursor:
            try:
                yield cursor
            finally:
                # PyMySQL would read all the rows that are left, even from a lost connection. Ours is closed next.
                if cursor._result:
                    cursor._result.unbuffered_active = False

    def begin(self) -> None:
        if not self.execute("SELECT GET_LOCK(%s, %s)", self._draft_name, _SECONDS_TO_WAIT)[0][0]:
            raise DataError(f"{self.address.shown}: another run is still writing this table.")
        if self.columns():
            safe = self.execute("SELECT engine FROM information_schema.engines WHERE transactions = 'YES'")
            if (found := self._about("tables", "engine")[0]) not in safe:
                raise UsageError(
                    f"{self.address.shown} is {f'a {found[0]} table' if found[0] else 'a view'}, in which a failed "
                    "write may not be undone. Write to an InnoDB table."
                )
        self.execute("BEGIN")

    def create(self, schema: pa.Schema) -> None:
        """No transaction undoes a CREATE here. So the table is filled under another name, and renamed when whole."""
        for field in schema:
            if getattr(field.type, "scale", 0) > _MAX_PLACES:
                raise UsageError(f"column {field.name!r} has over {_MAX_PLACES} decimal places, the limit in MySQL.")
        self._final_name, self.table = self.table, f"{self.quoted(self._names[0])}.{self._draft_name}"
        # A killed run may have left it.
        self.execute(f"DROP TABLE IF EXISTS {self.table}")
        # Under the default collation, `a` and `A` would be one id.
        self.execute(f"CREATE TABLE {self.table} ({self.declared(schema)}) ENGINE InnoDB COLLATE utf8mb4_bin")
        self.execute("BEGIN")

    def commit(self) -> None:
        super().commit()
        if self._final_name:
            self.execute(f"RENAME TABLE {self.table} TO {self._final_name}")
            self.table, self._final_name = self._final_name, ""

    def close(self) -> None:
        if self._final_name:
            with suppress(self.connection.Error):
                self.execute("ROLLBACK")
                self.execute(f"DROP TABLE IF EXISTS {self.table}")
        super().close()

    @property
    def _names(self) -> tuple[str, ...]:
        """The database's and the table's."""
        return (self.address.database, *self.address.table)[-2:]

    @property
    def _draft_name(self) -> str:
        return f"uniques_draft_{sha256(repr(self._names).lower().encode()).hexdigest()[:16]}"

    def _about(self, subject: str, asked: str, order: str = "") -> list[Any]:
        sql = f"SELECT {asked} FROM information_schema.{subject} WHERE table_schema = %s AND table_name = %s {order}"
        return self.execute(sql, *self._names)

    def _selected(self, name: str, kind: str, declared: str, digits: int, places: int, length: int) -> Selected:
        sql, read_as = _READ_AS.get(kind, ("CAST({0} AS CHAR)", pa.string()))
        if kind == "decimal":
            sql, read_as = "{0}", pa.decimal128(digits, places) if digits <= MAX_DIGITS else pa.string()
        elif kind == "bigint" and "unsigned" in declared:
            read_as = pa.uint64()
        elif kind == "binary":
            read_as = pa.binary(length)
        return Selected(name, sql.format(self.quoted(name)), read_as)
