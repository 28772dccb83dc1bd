"""A table of a SQL database, written in one transaction."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial

import pyarrow as pa

from uniques.databases.address import Address
from uniques.databases.database import Database
from uniques.databases.registry import connected
from uniques.databases.sqlite import place_in_file
from uniques.engines.engine import Engine
from uniques.fs.names import is_in_database
from uniques.values.fitting import Misfit
from uniques.write.answer import Answer
from uniques.write.rows import SavedRows
from uniques.write.sinks.kind import Publish
from uniques.write.sinks.table import TableSink


class DatabaseSink(TableSink):
    @classmethod
    def takes(cls, given: str) -> bool:
        return is_in_database(given)

    def __str__(self) -> str:
        return f"the table {self._address.shown}"

    @property
    def place(self) -> str:
        return self._found[0]

    def check(self) -> None:
        if self._found[1]:
            self.refuse_unless_replacing()

    @contextmanager
    def staged(self, engine: Engine, answer: Answer) -> Iterator[Publish]:
        period_at = self.period_to_replace(answer)
        rows = SavedRows.of(engine, answer)
        with connected(self._address, may_write=True) as database:
            database.begin()
            names: list[str] = rows.schema.names
            batches: Iterable[pa.RecordBatch] = rows
            if columns := database.columns():
                # Another run may have made it since `check`.
                self.refuse_unless_replacing()
                names = self.matched(names, columns)
                fitted = partial(self._fitted, database, database.declared_types(), answer.zone)
                batches = (pa.record_batch(list(map(fitted, names, batch.columns)), names) for batch in rows)
                if period_at is not None:
                    found = (fitted(names[period_at], batch.column(period_at).unique()) for batch in rows)
                    database.delete(names[period_at], sorted({each for some in found for each in some.to_pylist()}))
                elif answer.ledger.had_no_records and database.has_rows():
                    raise self.no_records()
                else:
                    database.delete_all()
            else:
                database.create(rows.schema)
            database.insert(names, batches)
            yield lambda _: database.commit()

    def _fitted(
        self, database: Database, types: Mapping[str, str], zone: str | None, name: str, values: pa.Array
    ) -> pa.Array:
        try:
            return database.fitted(values, types[name], zone)
        except Misfit as misfit:
            raise misfit.in_column(self._address.shown, name, types[name]) from None

    @cached_property
    def _address(self) -> Address:
        return Address.of(self.given)

    @cached_property
    def _found(self) -> tuple[str, bool]:
        """The table's place, and whether it exists."""
        address = self._address
        if address.kind == "sqlite" and not os.path.exists(address.database):
            return place_in_file(address.database, address.table[0]), False
        with connected(address) as database:
            return database.place(), bool(database.columns())
