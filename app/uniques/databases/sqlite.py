"""SQLite, through Python's own module."""

import os
import re
from contextlib import closing
from pathlib import Path
from typing import Any

import pyarrow as pa

from uniques.databases.database import Database, Selected, kind_of
from uniques.errors import DataError
from uniques.values.arrays import matches
from uniques.values.fitting import fit

_SECONDS_TO_WAIT = 120
_HOLDS_TEXT = re.compile("(?i)char|clob|text")
_HOLDS_FLOATS, _HOLDS_ANYTHING = re.compile("(?i)real|floa|doub"), re.compile("(?i)|any|.*blob.*")
_NUMBER = r"^\s*[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?\s*$"
# A whole number that a float would round is a kind of its own.
_KINDS_IN = f"""group_concat(DISTINCT CASE
    WHEN typeof({{0}}) = 'integer' AND {{0}} NOT BETWEEN -{2**53} AND {2**53} THEN 'long'
    WHEN {{0}} IS NOT NULL THEN typeof({{0}}) END)"""
_TYPES = (({"integer", "long"}, pa.int64()), ({"integer", "real"}, pa.float64()), ({"blob"}, pa.binary()))


class Sqlite(Database):
    driver = "sqlite3"
    # In double quotes, a name that is no column's would be taken for a text.
    quote, marker = "`", "?"
    types = {  # noqa: RUF012
        "text": "TEXT",
        "integer": "INTEGER",
        "float": "REAL",
        "decimal": "NUMERIC",
        "boolean": "INTEGER",
        "bytes": "BLOB",
    }

    def connect(self, may_write: bool) -> Any:
        import sqlite3  # noqa: PLC0415 - some builds of Python lack it

        path = Path(self.address.database)
        if may_write:
            path.parent.mkdir(parents=True, exist_ok=True)
        elif not path.is_file():
            raise DataError(f"{path}: no such file. Check the path; an absolute one starts with sqlite:////.")
        # Even a reader must be able to roll back what a killed writer has left. A protected file opens read-only.
        uri = f"{path.as_uri()}?mode={'rwc' if may_write else 'rw'}"
        return sqlite3.connect(uri, _SECONDS_TO_WAIT, isolation_level=None, check_same_thread=False, uri=True)

    def place(self) -> str:
        return place_in_file(self.address.database, self.address.table[0])

    def columns(self) -> dict[str, bool]:
        return {name: bool(is_filled) for name, _, is_filled in self._described()}

    def declared_types(self) -> dict[str, str]:
        return {name: declared for name, declared, _ in self._described()}

    def fitted(self, values: pa.Array, declared: str, zone: str | None) -> pa.Array:
        """Any column keeps a fraction, and text that is no number. What reads as a number becomes one."""
        kind = kind_of(values.type)
        if _HOLDS_TEXT.search(declared):
            # SQLite would write only 15 digits.
            return fit(values, pa.string(), zone) if kind == "float" else values
        if kind in ("text", "integer", "decimal") and not _HOLDS_ANYTHING.fullmatch(declared):
            text = fit(values, pa.string(), zone)
            is_whole = matches(text, r"^-?\d{1,19}$") & (not _HOLDS_FLOATS.search(declared))
            fit(text.filter(is_whole), pa.int64(), zone)
            fit(text.filter(matches(text, _NUMBER) & ~is_whole), pa.float64(), zone)
        return values

    def selected(self) -> list[Selected]:
        """Any column may hold any value, so its type is the one that holds all of them."""
        described = self._described()
        open_names = [name for name, declared, _ in described if not _HOLDS_TEXT.search(declared)]
        asked = ", ".join(_KINDS_IN.format(self.quoted(name)) for name in open_names)
        kinds = self.execute(f"SELECT {asked} FROM {self.table}")[0] if asked else ()
        found = dict(zip(open_names, kinds, strict=True))
        return [Selected(name, self.quoted(name), _type_of(found.get(name) or "text")) for name, _, _ in described]

    def size(self) -> int:
        return os.path.getsize(self.address.database)

    def streaming_cursor(self) -> Any:
        return closing(self.connection.cursor())

    def begin(self) -> None:
        self.execute("BEGIN IMMEDIATE")

    def _described(self) -> list[Any]:
        is_filled = "dflt_value IS NOT NULL OR hidden OR (pk = 1 AND upper(type) = 'INTEGER')"
        sql = f"SELECT name, type, {is_filled} FROM pragma_table_xinfo(?) WHERE hidden != 1"
        return self.execute(sql, self.address.table[0])


def place_in_file(path: str, table: str) -> str:
    """As a path inside the file, so that the file overlaps its tables, and they do not overlap each other."""
    return f"{os.path.realpath(path)}/{table.lower().replace('/', '%2F')}"


def _type_of(kinds: str) -> pa.DataType:
    return next((kind for held, kind in _TYPES if set(kinds.split(",")) <= held), pa.string())
